/* Compiled with `--color vault`, as mbedTLS is, so every global here is in the enclave. */
#include "inside.h"

#include <cleave.h>
#include <mbedtls/ctr_drbg.h>
#include <mbedtls/ecdsa.h>
#include <mbedtls/sha256.h>

mbedtls_pk_context key;
static mbedtls_ctr_drbg_context generator;
static int signatures_made;

static int gather_entropy(void *unused, unsigned char *bytes, size_t size) {
  (void)unused;
  cleave_random(bytes, size);
  return 0;
}

void check(int status) {
  if (status < 0)
    abort();
}

void seed_generator(void) {
  mbedtls_ctr_drbg_init(&generator);
  check(mbedtls_ctr_drbg_seed(&generator, gather_entropy, NULL, NULL, 0));
}

void generate_key(void) {
  mbedtls_pk_free(&key);
  check(mbedtls_pk_setup(&key, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY)));
  check(mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(key), mbedtls_ctr_drbg_random,
                            &generator));
}

size_t release_public_key(unsigned char public_key[VAULT_MAX_ANSWER]) {
  /* mbedTLS fills the buffer from its end. */
  unsigned char encoded[VAULT_MAX_ANSWER];
  int size = mbedtls_pk_write_pubkey_der(&key, encoded, sizeof encoded);
  check(size);
  cleave_declassify_bytes(public_key, encoded + sizeof encoded - size, size);
  return cleave_declassify(size);
}

size_t vault_open(unsigned char public_key[VAULT_MAX_ANSWER]) {
  seed_generator();
  generate_key();
  return release_public_key(public_key);
}

size_t vault_sign(const char *message, size_t size, unsigned char signature[VAULT_MAX_ANSWER]) {
  /* The enclave takes this branch itself, so a hijacked host cannot get past it. */
  if (cleave_declassify(signatures_made >= VAULT_QUOTA))
    return 0;
  signatures_made++;

  unsigned char text[VAULT_MAX_MESSAGE], digest[32], encoded[MBEDTLS_PK_SIGNATURE_MAX_SIZE];
  size_t length = cleave_classify_bytes(text, sizeof text, message, size);
  check(mbedtls_sha256_ret(text, length, digest, 0));
  size_t written;
  check(mbedtls_pk_sign(&key, MBEDTLS_MD_SHA256, digest, sizeof digest, encoded, &written,
                        mbedtls_ctr_drbg_random, &generator));
  cleave_declassify_bytes(signature, encoded, written);
  return cleave_declassify(written);
}
