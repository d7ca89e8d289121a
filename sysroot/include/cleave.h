/* Marks secrets for `cleave cc`. Under any other compiler the program means the same, with no
 * enclaves. */
#ifndef CLEAVE_H
#define CLEAVE_H

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#ifdef __CLEAVE__

/* Nested uses of the macros below shadow each other's temporary, which deserves no warning. */
#pragma clang system_header

#define __CLEAVE_COLOR(text) __attribute__((__cleave_color__(text)))

/* The scalar passes through a temporary so that one marker serves every type. */
#define __CLEAVE_RELABEL(marker, x)                                                                \
  (__extension__({                                                                                 \
    __auto_type __cleave_value = ((void)0, (x));                                                   \
    marker(&__cleave_value);                                                                       \
    __cleave_value;                                                                                \
  }))
void __cleave_classify(void *scalar);
void __cleave_declassify(void *scalar);

/* Makes a host scalar usable in enclaves. Check it after this call, not before. */
#define cleave_classify(x) __CLEAVE_RELABEL(__cleave_classify, x)

/* Makes a secret scalar public. */
#define cleave_declassify(x) __CLEAVE_RELABEL(__cleave_declassify, x)

/* Copies `n` host bytes in and returns `n`, classified. Aborts if `n > capacity`. */
size_t cleave_classify_bytes(void *secret, size_t capacity, const void *host, size_t n);

/* Releases `n` bytes, and `n` with them. */
void cleave_declassify_bytes(void *host, const void *secret, size_t n);

/* Fills `secret` with random bytes that the host never sees. */
void cleave_random(void *secret, size_t n);

#else

#define __CLEAVE_COLOR(text)
#define cleave_classify(x) (x)
#define cleave_declassify(x) (x)

static __inline__ size_t cleave_classify_bytes(void *secret, size_t capacity, const void *host,
                                               size_t n) {
  if (n > capacity)
    abort();
  memcpy(secret, host, n);
  return n;
}

static __inline__ void cleave_declassify_bytes(void *host, const void *secret, size_t n) {
  memcpy(host, secret, n);
}

static __inline__ void cleave_random(void *secret, size_t n) {
  unsigned char *next = (unsigned char *)secret;
  while (n > 0) {
    ssize_t filled = getrandom(next, n, 0);
    if (filled < 0)
      abort();
    next += filled;
    n -= (size_t)filled;
  }
}

#endif

/* The variable or parameter, and all that it points to, lives in enclave `name`. The name is taken
 * as written, even if it is also a macro's. */
#define CLEAVE_COLOR(name) __CLEAVE_COLOR(#name)
#ifndef CLEAVE_NO_SHORT_NAMES
#define color(name) __CLEAVE_COLOR(#name)
#endif

#endif
