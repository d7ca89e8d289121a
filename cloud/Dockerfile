# The image of `cleave node`. After `make`, on Debian 12:
#
#     docker build --file cloud/Dockerfile --tag cleave-node:0.1.0 build/bin
#
# It has no functions and no compiler: `cleave deploy` sends each function as a whole program.
FROM debian:12-slim

# tini reaps what a crashed function leaves behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=65532 --group=65532 /var/lib/cleave-node

COPY cleave /usr/local/bin/cleave

USER 65532:65532
ENV XDG_DATA_HOME=/var/lib/cleave-node/data
VOLUME /var/lib/cleave-node
EXPOSE 7700
ENTRYPOINT ["tini", "--", "cleave"]
CMD ["node", "--help"]
