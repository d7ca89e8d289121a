/* TLS 1.3 that ends inside an enclave, whose evidence is in its certificate. docs/tls.md is the
 * manual. Each function runs in the enclave of its arguments, and returns -1 and sets errno if it
 * fails. */
#ifndef CLEAVE_TLS_H
#define CLEAVE_TLS_H

#include "linkage.h"

#include <sys/types.h>

__CLEAVE_BEGIN_FUNCTIONS

struct cleave_tls;

/* A client's key, as `cleave keygen --caller` prints it. */
struct cleave_caller {
  unsigned char key_hash[32];
};

/* Shakes hands on a connected, blocking socket, and returns which of `callers` the client is. If
 * `count` is 0 anyone may call. EACCES: it is none of them. */
int cleave_tls_accept(struct cleave_tls **session, int socket, const struct cleave_caller *callers,
                      size_t count);

/* Waits for some bytes. Returns 0 once the client has ended the session properly. */
ssize_t cleave_tls_read(struct cleave_tls *session, void *buffer, size_t capacity);

/* Sends all the bytes, and returns 0. */
int cleave_tls_write(struct cleave_tls *session, const void *bytes, size_t size);

/* Ends and frees a session, which may be null. The socket stays open. */
void cleave_tls_close(struct cleave_tls *session);

/* Takes the secret that `owner` delivers with `cleave provision`, and returns its size. */
ssize_t cleave_provision(int socket, const struct cleave_caller *owner, void *secret,
                         size_t capacity);

__CLEAVE_END_FUNCTIONS

#endif
