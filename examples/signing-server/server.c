// Signs messages with an Ed25519 key, and has an over-read on purpose. One request on each line:
//
//   key               the public key
//   sign TEXT         a signature of TEXT
//   echo LENGTH TEXT  the first LENGTH bytes of TEXT
//
// Each reply is a line of hexadecimal digits, or of "error: " and the cause.
#include <cleave.h>
#include <crypto_sign_ed25519.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  REQUEST_BYTES = 256,
  SEED_BYTES = crypto_sign_ed25519_SEEDBYTES,
  PUBLIC_KEY_BYTES = crypto_sign_ed25519_PUBLICKEYBYTES,
  SECRET_KEY_BYTES = crypto_sign_ed25519_SECRETKEYBYTES,
  SIGNATURE_BYTES = crypto_sign_ed25519_BYTES,
};

// The only color in the program. All that touches the key follows it into the enclave.
static unsigned char color(vault) * secret_key;
static unsigned char public_key[PUBLIC_KEY_BYTES];

static void *allocate(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) {
    perror("server");
    exit(1);
  }
  return memory;
}

static void print_hex(FILE *stream, const unsigned char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++)
    fprintf(stream, "%02x", bytes[i]);
  fputc('\n', stream);
}

static void generate_key(void) {
  unsigned char seed[SEED_BYTES], derived[PUBLIC_KEY_BYTES];
  secret_key = allocate(SECRET_KEY_BYTES);
  cleave_random(seed, sizeof seed);
  crypto_sign_ed25519_seed_keypair(derived, secret_key, seed);
  cleave_declassify_bytes(public_key, derived, sizeof derived);
#ifdef LOG_KEY
  print_hex(stderr, secret_key, SECRET_KEY_BYTES);
#endif
}

static void sign(const char *text) {
  unsigned char message[REQUEST_BYTES], signature[SIGNATURE_BYTES], reply[SIGNATURE_BYTES];
  size_t length = cleave_classify_bytes(message, sizeof message, text, strlen(text));
  crypto_sign_ed25519_detached(signature, NULL, message, length, secret_key);
  cleave_declassify_bytes(reply, signature, sizeof signature);
  print_hex(stdout, reply, sizeof reply);
}

// The bug: nothing compares the claimed length with that of the text.
static void echo(const char *arguments) {
  char *end;
  size_t length = strtoul(arguments, &end, 10);
  print_hex(stdout, (const unsigned char *)end + (*end == ' '), length);
}

int main(void) {
  char *request = allocate(REQUEST_BYTES);
  generate_key();
  while (fgets(request, REQUEST_BYTES, stdin)) {
    size_t length = strcspn(request, "\n");
    if (length == REQUEST_BYTES - 1) {
      printf("error: a request has at most %d bytes\n", REQUEST_BYTES - 2);
      return 1;
    }
    request[length] = 0;
    if (strcmp(request, "key") == 0)
      print_hex(stdout, public_key, sizeof public_key);
    else if (strncmp(request, "sign ", 5) == 0)
      sign(request + 5);
    else if (strncmp(request, "echo ", 5) == 0)
      echo(request + 5);
    else
      puts("error: the requests are key, sign and echo");
    fflush(stdout);
  }
  return 0;
}
