/* What the runtimes of scripting languages share: the wire, the pair of worlds in the enclave, and
 * the host's line. docs/script-design.md gives the design. boundary/script/, enclave/src/script/
 * and host/src/script.rs implement it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cleave_bytes {
  const uint8_t *start;
  size_t size;
};

/* The wire: CBOR, as tokens. It is there on both sides. */

enum { CLEAVE_LONGEST_MESSAGE = 1 << 30, CLEAVE_DEEPEST_NESTING = 500 };

/* An integer beyond 64 bits is one of these tags, and then the big-endian bytes of n or of -1 - n.
 */
enum { CLEAVE_TAG_BIG = 2, CLEAVE_TAG_NEGATIVE_BIG = 3 };
enum { CLEAVE_FALSE = 20, CLEAVE_TRUE, CLEAVE_NULL, CLEAVE_UNDEFINED };

enum cleave_write_failure { CLEAVE_WRITTEN, CLEAVE_TOO_LONG, CLEAVE_NO_MEMORY };

/* It starts as zeros. A failure lasts until it is cleared, so it is enough to look at the end. */
struct cleave_writer {
  uint8_t *start;
  size_t size, capacity;
  enum cleave_write_failure failure;
};

void cleave_put_integer(struct cleave_writer *, int64_t);
void cleave_put_float(struct cleave_writer *, double);
/* The text must be valid UTF-8. One with lone surrogates needs a tag and bytes. */
void cleave_put_text(struct cleave_writer *, const char *start, size_t size);
void cleave_put_bytes(struct cleave_writer *, const void *start, size_t size);
void cleave_put_array(struct cleave_writer *, size_t count);
void cleave_put_map(struct cleave_writer *, size_t pairs);
void cleave_put_tag(struct cleave_writer *, uint64_t);
/* One of the four from CLEAVE_FALSE on. */
void cleave_put_simple(struct cleave_writer *, unsigned);
/* Wipes and empties it. It keeps up to 64 KiB of room, unless `frees`. */
void cleave_clear_writer(struct cleave_writer *, bool frees);

enum cleave_token_kind {
  CLEAVE_MALFORMED,
  CLEAVE_INTEGER, /* integer */
  CLEAVE_FLOAT,   /* real */
  CLEAVE_TEXT,    /* `count` bytes of valid UTF-8 at `start` */
  CLEAVE_BYTES,   /* `count` bytes at `start`, which is not aligned */
  CLEAVE_ARRAY,   /* `count` items follow; no more than there are bytes left */
  CLEAVE_MAP,     /* `count` pairs follow; no more than half of the bytes left */
  CLEAVE_TAG,     /* count */
  CLEAVE_SIMPLE,  /* count: one of the four from CLEAVE_FALSE on */
};

struct cleave_token {
  union {
    int64_t integer;
    double real;
    uint64_t count;
  };
  const uint8_t *start;
};

/* Takes a token off the front of `rest`. The end of the input is malformed too. */
enum cleave_token_kind cleave_take(struct cleave_bytes *rest, struct cleave_token *);

/* Why an enclave has stopped. `cleave_script_phrase` has the words. */
enum cleave_cause {
  CLEAVE_LEAK_IN_RESULT,    /* a secret would leave as the result of a call */
  CLEAVE_LEAK_IN_ARGUMENT,  /* ... as an argument of a call to the host */
  CLEAVE_LEAK_IN_EXCEPTION, /* ... in an exception */
  CLEAVE_LEAK_IN_CHANGE,    /* ... in an argument that the call has changed */
  CLEAVE_LEAK_IN_GLOBAL,    /* ... in a global that the host uses */
  CLEAVE_LEAK_IN_OUTPUT,    /* ... in printed text */
  CLEAVE_LEAK_BY_BRANCH,    /* a secret decides whether this line crosses the boundary */
  CLEAVE_LEAK_BY_EXCEPTION, /* a secret decides whether an exception is raised here */
  CLEAVE_LEAK_BY_USE,       /* a secret is used here in a way that decides what leaves */
  CLEAVE_DIVERGED,          /* what leaves here depends on a secret */
  CLEAVE_BAD_MESSAGE,       /* the host has broken the protocol */
  CLEAVE_OUT_OF_MEMORY,     /* the enclave is out of heap */
  CLEAVE_RUNTIME_FAILED,    /* the enclave's runtime has failed */
};

/* A line of 0 means that no place is known. */
struct cleave_stop {
  enum cleave_cause cause;
  uint32_t file, line;
};

/* The pair, in the enclave. Each world has a stack of the size that cleave.toml gives, with a guard
 * of 1 MiB below it. After each event the public world runs first, up to its next one. */

/* It gets the host's first message, and never returns. */
typedef void cleave_world(struct cleave_bytes first);

/* All that `cleave_enclave_entry` has to do. */
_Noreturn void cleave_script_run(unsigned entry, cleave_world *public_world,
                                 cleave_world *secret_world);

bool cleave_script_is_secret(void);
/* How much of the running world's stack is left. */
size_t cleave_script_stack_left(void);
/* Random, and the same in both worlds. */
uint64_t cleave_script_seed(void);
/* Nanoseconds since 1970, as the host's last message had it. */
uint64_t cleave_script_time(void);
/* The latest such time so far, which never goes back. */
uint64_t cleave_script_steady_time(void);
/* For the secret world. In the public one it stops the enclave. */
void cleave_script_random(void *start, size_t size);

/* Events. Each returns 0 or an `errno`, the same in both worlds. `answer` can be read until that
 * world's next event.
 *
 * If the worlds disagree, the secret one never runs again, and the public one gets
 * CLEAVE_DISAGREED. It must then call `cleave_script_stop` with its own place, and run none of the
 * script's code. */
enum { CLEAVE_DISAGREED = -1 };

/* Sends a message that both have made, and gives both the host's next one. ENOMEM: that did not fit
 * in the heap, and was dropped. Unless it is larger than the whole heap, the next event stops the
 * enclave, as it does after any allocation that has failed in the public world. */
int cleave_script_exchange(const void *message, size_t size, struct cleave_bytes *answer);
/* Gives both the secret world's `value`. The public one's is ignored. */
int cleave_script_release(uint32_t site, const void *value, size_t size,
                          struct cleave_bytes *answer);
/* Gives both the blob that seals the secret world's `value`. The labels must agree. */
int cleave_script_seal(const char *label, const void *value, size_t size,
                       struct cleave_bytes *answer);
/* The arguments of these two must agree, and the public world's answer is empty. */
int cleave_script_unseal(const char *label, const void *blob, size_t size,
                         struct cleave_bytes *answer);
int cleave_script_provision(int socket, const uint8_t owner[32], struct cleave_bytes *answer);

/* Bytes that reach the host with the next message. Notices are joined end to end. In the secret
 * world it does nothing. */
void cleave_script_notice(const void *start, size_t size);

/* The public world says how many lines each of the script's files has. The array must last. The
 * secret world can name no place outside them. */
void cleave_script_files(const uint32_t *lines, size_t count);
/* The secret world says what to report in place of CLEAVE_DIVERGED, should its next event be one
 * that the worlds disagree on. In the public world it does nothing. */
void cleave_script_blame(enum cleave_cause, uint32_t file, uint32_t line);
/* Ends both worlds for good. Every message of the host's is then answered with this. */
_Noreturn void cleave_script_stop(enum cleave_cause, uint32_t file, uint32_t line);

/* The host's line to the one enclave. Any thread may use it, but only one at a time. */

struct cleave_reply {
  struct cleave_bytes message, notices;
  struct cleave_stop stop;
};

/* Sends a message with the time. The enclave sets to work on it at once. */
void cleave_script_send(const void *message, size_t size);
/* Waits for the answer, which can be read until the next `cleave_script_send` wipes it. False: the
 * enclave has stopped, and only `stop` is set. */
bool cleave_script_receive(struct cleave_reply *);
/* Fixed text, such as "a secret would leave as the result of a call". */
const char *cleave_script_phrase(enum cleave_cause);

/* Each returns a blocking socket, or minus an `errno`. `host` is a name or a numeric address, and
 * `*port` is set to the one that was bound. `cleave_script_accept` can give -EINTR. */
int cleave_script_listen(const char *host, uint16_t *port);
int cleave_script_accept(int listener);
