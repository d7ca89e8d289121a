/* `evidence FILE` writes evidence of "challenge". `seal BINDING FILE` makes a key and writes its
 * id; `unseal FILE` finds that key again. Both print it. `provision` prints the secret that it is
 * given. */
#include <arpa/inet.h>
#include <cleave.h>
#include <cleave/attest.h>
#include <cleave/tls.h>
#include <stdio.h>

#ifndef CONSTANT
#define CONSTANT 1
#endif

static unsigned char color(vault) data[32] = "challenge", secret[CLEAVE_MAX_EVIDENCE];
static struct cleave_key_id color(vault) id;
static volatile int color(vault) constant = CONSTANT;
static unsigned char shown[sizeof secret];

static int show(ssize_t size, FILE *file) {
  cleave_declassify_bytes(shown, secret, sizeof secret);
  return size < 0 || fwrite(shown, 1, (size_t)size, file) != (size_t)size;
}

static int show_key(void) {
  if (cleave_declassify(cleave_sealing_key(secret, &id)))
    return 1;
  cleave_declassify_bytes(shown, secret, 32);
  for (int at = 0; at < 32; at++)
    printf("%02x", shown[at]);
  return 0;
}

#ifdef OWNER
static struct cleave_caller color(vault) owner = OWNER;

static int provision(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
      getsockname(listener, (struct sockaddr *)&address, &size))
    return 2;
  printf("127.0.0.1:%d\n", ntohs(address.sin_port));
  fflush(stdout);
  const int client = cleave_classify(accept(listener, NULL, NULL));
  const ssize_t got = cleave_declassify(cleave_provision(client, &owner, secret, 4096));
  puts("received");
  fflush(stdout);
  getchar();
  return show(got, stdout);
}
#endif

int main(int count, char **words) {
  struct cleave_key_id stored;
  if (!strcmp(words[1], "evidence"))
    return show(cleave_declassify(cleave_evidence(secret, sizeof secret, data)),
                fopen(words[2], "w"));
  if (!strcmp(words[1], "seal")) {
    cleave_new_key_id(&id, cleave_classify(atoi(words[2])));
    cleave_declassify_bytes(&stored, &id, sizeof id);
    fwrite(&stored, sizeof stored, 1, fopen(words[3], "w"));
    return show_key();
  }
  if (!strcmp(words[1], "unseal") && fread(&stored, sizeof stored, 1, fopen(words[2], "r"))) {
    cleave_classify_bytes(&id, sizeof id, &stored, sizeof stored);
    return show_key();
  }
#ifdef OWNER
  return provision();
#else
  return cleave_declassify(constant);
#endif
}
