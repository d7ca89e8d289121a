/* All that the host can ask of the key. */
#include <stddef.h>

enum { VAULT_QUOTA = 3, VAULT_MAX_MESSAGE = 1024, VAULT_MAX_ANSWER = 256 };

/* Makes a P-256 key, and returns the size of its public half in DER. */
size_t vault_open(unsigned char public_key[VAULT_MAX_ANSWER]);

/* Returns the size of a DER signature of the message's SHA-256, or 0 once the quota is spent. */
size_t vault_sign(const char *message, size_t size, unsigned char signature[VAULT_MAX_ANSWER]);

/* These three keep the key in the sealed store. Each returns the size of its public half, or 0. */
size_t vault_import(int socket, unsigned char public_key[VAULT_MAX_ANSWER]);
size_t vault_load(unsigned char public_key[VAULT_MAX_ANSWER]);
size_t vault_rotate(unsigned char public_key[VAULT_MAX_ANSWER]);
