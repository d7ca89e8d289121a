/* Keeps the key of vault.c from run to run. It is compiled with `--color vault` too. */
#include "inside.h"

#include <cleave.h>
#include <cleave/store.h>
#include <cleave/tls.h>

static const struct cleave_caller owner = OWNER;
static struct cleave_store *store;
static unsigned char encoded[1024];

static int parse(ssize_t size) {
  mbedtls_pk_free(&key);
  return size <= 0 || mbedtls_pk_parse_key(&key, encoded, (size_t)size, NULL, 0) ||
         mbedtls_pk_get_type(&key) != MBEDTLS_PK_ECKEY;
}

static int load(void) {
  seed_generator();
  return cleave_store_open(&store) ||
         parse(cleave_store_read(store, "key", encoded, sizeof encoded, 0));
}

/* Resealing destroys what the host would need to open an earlier copy of the store. */
static int save(void) {
  const int size = mbedtls_pk_write_key_der(&key, encoded, sizeof encoded);
  check(size);
  if (cleave_store_open(&store) || cleave_store_begin(store))
    return -1;
  /* If either fails, so does the commit. */
  cleave_store_resize(store, "key", 0);
  cleave_store_write(store, "key", encoded + sizeof encoded - size, (size_t)size, 0);
  return cleave_store_commit(store) || cleave_store_reseal(store);
}

static int import(int socket) {
  seed_generator();
  const ssize_t size = cleave_provision(socket, &owner, encoded, sizeof encoded - 1);
  if (size < 0)
    return -1;
  /* mbedTLS counts the null byte after PEM. */
  encoded[size] = 0;
  return parse(size + 1) || save();
}

static int rotate(void) {
  if (load())
    return -1;
  generate_key();
  return save();
}

size_t vault_import(int socket, unsigned char public_key[VAULT_MAX_ANSWER]) {
  return cleave_declassify(import(cleave_classify(socket))) ? 0 : release_public_key(public_key);
}

size_t vault_load(unsigned char public_key[VAULT_MAX_ANSWER]) {
  return cleave_declassify(load()) ? 0 : release_public_key(public_key);
}

size_t vault_rotate(unsigned char public_key[VAULT_MAX_ANSWER]) {
  return cleave_declassify(rotate()) ? 0 : release_public_key(public_key);
}
