/* Single secrets, sealed so that the host can keep them. docs/storage.md is the manual. Each
 * function runs in the enclave that its first argument points into, and returns -1 and sets errno
 * if it fails.
 *
 * A blob opens only with the `label` that it was sealed with. If `count` is 0 it is under the
 * machine's key. Otherwise the first of `keys` seals, and each of them unseals the blobs that have
 * its id. */
#ifndef CLEAVE_SEAL_H
#define CLEAVE_SEAL_H

#include "linkage.h"

#include <stdint.h>
#include <sys/types.h>

__CLEAVE_BEGIN_FUNCTIONS

/* A blob is this much longer than its secret, which has up to 4 GiB. */
#define CLEAVE_SEAL_OVERHEAD 164

/* `cleave keygen --application` writes one, and `cleave provision` delivers it. */
struct cleave_application_key {
  uint32_t id;
  unsigned char key[32];
};

/* Returns the blob's size. The blob is colored until the program releases it. */
ssize_t cleave_seal(void *blob, size_t capacity, const void *secret, size_t size, const char *label,
                    const struct cleave_application_key *keys, size_t count);

/* Returns the secret's size. EBADMSG: the blob is not authentic. EACCES: this enclave may not have
 * its key. ENOKEY: it is under none of `keys`. */
ssize_t cleave_unseal(void *secret, size_t capacity, const void *blob, size_t size,
                      const char *label, const struct cleave_application_key *keys, size_t count);

/* Seals a blob again under the latest key, or leaves it as it was. */
int cleave_reseal(void *blob, size_t size, const char *label,
                  const struct cleave_application_key *keys, size_t count);

__CLEAVE_END_FUNCTIONS

#endif
