/* What the two files of the enclave share. */
#include "vault.h"

#include <mbedtls/pk.h>

extern mbedtls_pk_context key;

/* Stops the enclave if mbedTLS has failed. */
void check(int status);

void seed_generator(void);
void generate_key(void);
size_t release_public_key(unsigned char public_key[VAULT_MAX_ANSWER]);
