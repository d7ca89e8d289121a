import argparse
import logging
import sys

import cleave

logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(name)s %(message)s")
log = logging.getLogger("job")
parser = argparse.ArgumentParser()
parser.add_argument("--rounds", type=int, default=3)
options = parser.parse_args([])
state = cleave.secret([len(sys.argv) * 0 + 1])


def work():
    for _ in range(options.rounds):
        state[0] *= 3
    log.info("done with %s", cleave.declassify(state[0]))


work()
options.rounds = 1
work()
