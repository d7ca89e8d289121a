/* Pure functions that glibc's headers name and musl lacks. */
#define _GNU_SOURCE
#include <math.h>
#include <string.h>

void *__mempcpy(void *to, const void *from, size_t size) { return mempcpy(to, from, size); }

void *rawmemchr(const void *start, int byte) { return memchr(start, byte, __PTRDIFF_MAX__); }

/* glibc's isinf gives the sign. */
#define CLASSIFIERS(suffix, type)                                                                  \
  int __isnan##suffix(type x) { return __builtin_isnan(x); }                                       \
  int __isinf##suffix(type x) { return __builtin_isinf_sign(x); }                                  \
  int __finite##suffix(type x) { return __builtin_isfinite(x); }                                   \
  weak_alias(__isnan##suffix, isnan##suffix);                                                      \
  weak_alias(__isinf##suffix, isinf##suffix);

#undef isnan
#undef isinf
CLASSIFIERS(, double)
CLASSIFIERS(f, float)
CLASSIFIERS(l, long double)
