/* musl builds strnlen on this. */
#include "scan.h"

INLINE const byte *find(const byte *start, byte wanted, size_t size) {
  size_t at = LIKELY(size > 0) ? scan(start, wanted, false, size) : 0;
  return at < size ? start + at : NULL;
}

DISPATCH(void *, memchr, (const void *start, int wanted, size_t size), (start, wanted, size),
         find(start, (byte)wanted, size))
