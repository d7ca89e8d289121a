/* An enclave's evidence and sealing keys. docs/attestation.md is the manual. Each function runs in
 * the enclave that its first argument points into, and returns -1 and sets errno if it fails. */
#ifndef CLEAVE_ATTEST_H
#define CLEAVE_ATTEST_H

#include "linkage.h"

#include <cleave.h>
#include <stdint.h>
#include <sys/types.h>

__CLEAVE_BEGIN_FUNCTIONS

#define CLEAVE_MAX_EVIDENCE 16384

/* Writes evidence that this enclave vouches for `data`, and returns its size. The host gets the
 * quote, and so this is a release of those 32 bytes. */
#define cleave_evidence(evidence, capacity, data)                                                  \
  (__extension__({                                                                                 \
    const unsigned char *__cleave_data = (data);                                                   \
    unsigned char __cleave_shown[32];                                                              \
    cleave_declassify_bytes(__cleave_shown, __cleave_data, 32);                                    \
    __cleave_evidence(evidence, capacity, __cleave_data);                                          \
  }))
ssize_t __cleave_evidence(void *evidence, size_t capacity, const unsigned char data[32]);

/* Who can get a key: this signer's product at this or a later version, or only this measurement. */
#define CLEAVE_THIS_PRODUCT 1
#define CLEAVE_THIS_BUILD 2

/* It names a key, and is not secret. Store it, as it is, beside what the key protects. */
struct cleave_key_id {
  uint16_t binding, version;
  unsigned char processor[16], salt[32];
};

int cleave_new_key_id(struct cleave_key_id *id, int binding);

/* The same id gives the same key on this machine. EACCES: it is of a later version. */
int cleave_sealing_key(unsigned char key[32], const struct cleave_key_id *id);

__CLEAVE_END_FUNCTIONS

#endif
