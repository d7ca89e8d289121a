/* Explicit messages between a host and enclaves that are written by hand. docs/messages.md is the
 * manual. Each function returns -1 and sets errno if it fails. */
#ifndef CLEAVE_MESSAGE_H
#define CLEAVE_MESSAGE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The host's number as a party. */
#define CLEAVE_HOST 0
/* Any sender, or any id. */
#define CLEAVE_ANY (-1)
/* No time limit. */
#define CLEAVE_FOREVER (-1)

struct cleave_message {
  int sender;
  int id;
  uint64_t word; /* 0 for a buffer */
  size_t size;   /* 0 for a word */
};

/* Returns the number of the enclave with this name. On the host, the first call also runs that
 * enclave's constructors. ENOENT: the program has none by that name. */
int cleave_load(const char *name);

/* Each enclave defines this. A worker runs it until it returns. */
void cleave_worker(void);

/* On the host: starts a worker in a loaded enclave, and returns its number. */
int cleave_add_worker(int enclave);

/* On the host: makes that worker's cleave_recv fail with ECANCELED, and waits until it has ended.
 */
int cleave_remove_worker(int worker);

/* Each returns 0 once the message is in the channel, and waits while that is full. An id is any
 * number from 0 up. */
int cleave_send(int to, int id, uint64_t word);
int cleave_send_bytes(int to, int id, const void *bytes, size_t size);

/* Takes a message with this sender and id, puts its bytes in `buffer`, and returns 0. `message` may
 * be null. ETIMEDOUT: none came in time. EMSGSIZE: `message->size` is over `capacity`, and the
 * message can still be taken. */
int cleave_recv(int from, int id, struct cleave_message *message, void *buffer, size_t capacity,
                int64_t microseconds);

#ifdef __cplusplus
}
#endif

#endif
