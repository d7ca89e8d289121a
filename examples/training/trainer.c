/* Takes the owner's data into the sealed store, trains on it from wherever the last run stopped,
 * and then classifies images for the owner. It releases only what it prints. */
#include "checkpoint.h"
#include "network.h"

#include <arpa/inet.h>
#include <cleave/seal.h>
#include <cleave/store.h>
#include <cleave/tls.h>
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct cleave_caller owner = OWNER;
static struct cleave_store *store;
static struct network network;
static struct example batch[LARGEST_BATCH];

static int64_t checked(int64_t result, const char *action) {
  if (result < 0) {
    perror(action);
    exit(1);
  }
  return result;
}

static int listen_for(const char *purpose) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  checked(bind(listener, (struct sockaddr *)&address, size) | listen(listener, 16) |
              getsockname(listener, (struct sockaddr *)&address, &size),
          "cannot listen");
  printf("%s 127.0.0.1:%d\n", purpose, ntohs(address.sin_port));
  return listener;
}

static void import(const char *name, const struct cleave_application_key *key) {
  char path[64];
  struct stat status;
  snprintf(path, sizeof path, "inbox/%s", name);
  FILE *file = fopen(path, "r");
  checked(file ? fstat(fileno(file), &status) : -1, path);
  char *bytes = malloc((size_t)status.st_size + 1);
  const size_t sealed =
      (size_t)checked(bytes ? (int64_t)fread(bytes, 1, (size_t)status.st_size, file) : -1, path);
  const size_t size =
      (size_t)checked(cleave_unseal(bytes, sealed, bytes, sealed, name, key, 1), path);
  checked(cleave_store_write(store, name, bytes, size, 0), "cannot store it");
  free(bytes);
  fclose(file);
}

static void import_all(void) {
  struct cleave_application_key key;
  const int listener = listen_for("provision");
  for (ssize_t size = 0; size != sizeof key;) {
    const int client = (int)checked(accept(listener, NULL, NULL), "cannot accept");
    size = cleave_provision(client, &owner, &key, sizeof key);
    close(client);
  }
  close(listener);
  checked(cleave_store_begin(store), "cannot begin");
  import("network", &key);
  import("training-set", &key);
  import("test-set", &key);
  checked(cleave_store_commit(store), "cannot commit");
}

static uint64_t examples_in(const char *set) {
  const int64_t count = checked(cleave_store_size(store, set), set) / (int64_t)sizeof *batch;
  errno = ENODATA;
  return (uint64_t)checked(count ? count : -1, set);
}

static void fetch(const char *set, uint64_t which, struct example *example) {
  checked(cleave_store_read(store, set, example, sizeof *example, which * sizeof *example), set);
}

static void train_to_the_end(void) {
  int done = 0;
  struct cleave_mirror *mirror;
  checked(restore_model(&mirror, &network, &done), "cannot restore the model");
  printf("resuming %d %d\n", done, network.iterations);
  for (const uint64_t count = examples_in("training-set"); done < network.iterations;) {
    for (int at = 0; at < network.batch; at++)
      fetch("training-set", example_for((size_t)done * network.batch + at, count), &batch[at]);
    const float loss = train(&network, batch, done++);
    checked(cleave_mirror_save(mirror), "cannot save the model");
    printf("iteration %d %f\n", done, loss);
  }
  cleave_mirror_close(mirror);
}

static void report(void) {
  uint64_t right = 0, count = examples_in("test-set"), digest = 0;
  for (uint64_t which = 0; which < count; which++) {
    int class;
    fetch("test-set", which, batch);
    classify(&network, batch, 1, &class);
    right += class == batch->label;
  }
  for (struct layer *it = network.layers; it < network.layers + network.layer_count; it++)
    for (size_t at = 0; at < it->weight_count * sizeof(float); at++)
      digest = (digest ^ ((unsigned char *)it->weights)[at]) * 1099511628211;
  printf("trained %.2f %016" PRIx64 "\n", 100.0 * (double)right / (double)count, digest);
}

/* The client sends the pixels of each image, and gets a byte with its class. */
static void serve(int client) {
  struct cleave_tls *session;
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  if (cleave_tls_accept(&session, client, &owner, 1) < 0)
    return;
  for (ssize_t have = 0, got;
       (got = cleave_tls_read(session, batch->pixels + have, (size_t)(PIXELS - have))) > 0;) {
    int class;
    if ((have = (have + got) % PIXELS))
      continue;
    classify(&network, batch, 1, &class);
    cleave_tls_write(session, &(char){(char)class}, 1);
  }
  cleave_tls_close(session);
}

int main(void) {
  static char description[1 << 16];
  setvbuf(stdout, NULL, _IOLBF, 0);
  checked(cleave_store_open(&store), "cannot open the store");
  if (cleave_store_size(store, "network") < 0 && errno == ENOENT)
    import_all();
  const int64_t size = cleave_store_read(store, "network", description, sizeof description, 0);
  checked(size == sizeof description ? (errno = EFBIG, -1) : size, "cannot read the network");
  build_network(&network, description);
  train_to_the_end();
  report();
  for (int listener = listen_for("serving"), client;; close(client))
    serve(client = (int)checked(accept(listener, NULL, NULL), "cannot accept"));
}
