#include "vault.h"

/* Prints the public key that is in `answer`, and then a signature for each line of input. */
void sign_lines(unsigned char answer[VAULT_MAX_ANSWER], size_t public_key_size);
