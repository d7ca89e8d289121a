#include "vector.h"

INLINE vector same_at(const byte *a, const byte *b, size_t at) {
  return same(load(a + at), load(b + at));
}

INLINE bool block_agrees(const byte *a, const byte *b) {
  return !~bits(same_at(a, b, 0) & same_at(a, b, VECTOR) & same_at(a, b, 2 * VECTOR) &
                same_at(a, b, 3 * VECTOR));
}

INLINE int difference(const byte *a, const byte *b, size_t at) { return a[at] - b[at]; }

INLINE int compare_short(const byte *a, const byte *b, size_t size) {
  if (LIKELY(size > 0 && stays_in_page(a, VECTOR) && stays_in_page(b, VECTOR))) {
    uint32_t differing = ~bits(same_at(a, b, 0));
    return differing && first(differing) < size ? difference(a, b, first(differing)) : 0;
  }
  for (size_t at = 0; at < size; at++)
    if (a[at] != b[at])
      return difference(a, b, at);
  return 0;
}

INLINE int compare(const byte *a, const byte *b, size_t size) {
  if (size <= VECTOR)
    return compare_short(a, b, size);

  size_t at = 0;
  if (size > 4 * VECTOR && !~bits(same_at(a, b, 0))) {
    /* Loads that straddle cache lines cost double, so at least one side is aligned. */
    for (at = VECTOR - past(a, VECTOR); at + 4 * VECTOR <= size; at += 4 * VECTOR)
      if (!block_agrees(a + at, b + at))
        break;
    if (at + 4 * VECTOR > size && block_agrees(a + size - 4 * VECTOR, b + size - 4 * VECTOR))
      return 0;
  }
  for (; at + VECTOR < size; at += VECTOR) {
    uint32_t differing = ~bits(same_at(a, b, at));
    if (differing)
      return difference(a, b, at + first(differing));
  }
  uint32_t differing = ~bits(same_at(a, b, size - VECTOR));
  return differing ? difference(a, b, size - VECTOR + first(differing)) : 0;
}

DISPATCH(int, memcmp, (const void *a, const void *b, size_t size), (a, b, size),
         compare(a, b, size))

/* LLVM calls this where only equality matters. */
int bcmp(const void *a, const void *b, size_t size) __attribute__((alias("memcmp")));
