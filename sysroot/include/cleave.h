/* Marks secrets for `cleave cc` and `cleave c++`. Under any other compiler the program means the
 * same, with no enclaves. */
#ifndef CLEAVE_H
#define CLEAVE_H

#include "cleave/linkage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#ifdef __CLEAVE__

/* Nested uses of the macros below shadow each other's temporary, which deserves no warning. */
#pragma clang system_header

#define __CLEAVE_COLOR(text) __attribute__((__cleave_color__(text)))

__CLEAVE_BEGIN_FUNCTIONS

void __cleave_classify(void *scalar);
void __cleave_declassify(void *scalar);

/* Copies `n` host bytes in and returns `n`, classified. Aborts if `n > capacity`. */
size_t cleave_classify_bytes(void *secret, size_t capacity, const void *host, size_t n);

/* Releases `n` bytes, and `n` with them. */
void cleave_declassify_bytes(void *host, const void *secret, size_t n);

/* Fills `secret` with random bytes that the host never sees. */
void cleave_random(void *secret, size_t n);

__CLEAVE_END_FUNCTIONS

/* cleave_classify(x) makes a host scalar usable in enclaves. Check it after this call, not before.
 * cleave_declassify(x) makes a secret scalar public.
 * The scalar passes through a temporary so that one marker serves every type. */
#ifdef __cplusplus

/* A statement cannot stand in a default argument or a global's initialiser, but a call can. These
 * have no lines of their own, so once they are inlined the marker is on the user's. */
#define __CLEAVE_UNSEEN __attribute__((__always_inline__, __nodebug__, __nothrow__)) static inline
#define __CLEAVE_IS_NO_NUMBER(T) (__is_pointer(T) || __is_class(T) || __is_union(T))

extern "C++" {
template <class T>
__CLEAVE_UNSEEN T cleave_classify(T scalar) __attribute__((
    __diagnose_if__(__CLEAVE_IS_NO_NUMBER(T),
                    "cleave_classify takes a number, not a pointer, an array or a class; "
                    "copy the bytes with cleave_classify_bytes",
                    "error"))) {
  __cleave_classify(&scalar);
  return scalar;
}

template <class T>
__CLEAVE_UNSEEN T cleave_declassify(T scalar) __attribute__((
    __diagnose_if__(__CLEAVE_IS_NO_NUMBER(T),
                    "cleave_declassify takes a number, not a pointer, an array or a class; "
                    "copy the bytes with cleave_declassify_bytes",
                    "error"))) {
  __cleave_declassify(&scalar);
  return scalar;
}
}

#else

#define __CLEAVE_RELABEL(marker, x)                                                                \
  (__extension__({                                                                                 \
    __auto_type __cleave_value = ((void)0, (x));                                                   \
    marker(&__cleave_value);                                                                       \
    __cleave_value;                                                                                \
  }))
#define cleave_classify(x) __CLEAVE_RELABEL(__cleave_classify, x)
#define cleave_declassify(x) __CLEAVE_RELABEL(__cleave_declassify, x)

#endif

#else

#define __CLEAVE_COLOR(text)

#ifdef __cplusplus
/* The result is a copy here too, so that no reference to it sees later changes. */
extern "C++" {
template <class T> inline T cleave_classify(T scalar) { return scalar; }
template <class T> inline T cleave_declassify(T scalar) { return scalar; }
}
#else
#define cleave_classify(x) (x)
#define cleave_declassify(x) (x)
#endif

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
