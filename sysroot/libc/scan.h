/* The search behind strlen, strchr and memchr. It reads aligned vectors, and aligned blocks of
 * four, so it never enters a page that a search byte by byte would not. */
#pragma once

#include "vector.h"

/* Zero in each byte that ends the search. */
INLINE vector stops(const byte *at, byte wanted, bool or_null) {
  vector bytes = load(at);
  return or_null ? least(bytes ^ wanted, bytes) : bytes ^ wanted;
}

INLINE bool block_stops(const byte *at, byte wanted, bool or_null) {
  vector a = stops(at, wanted, or_null), b = stops(at + VECTOR, wanted, or_null);
  vector c = stops(at + 2 * VECTOR, wanted, or_null), d = stops(at + 3 * VECTOR, wanted, or_null);
  return zeros(least(least(a, b), least(c, d)));
}

/* The offset of the first stop, or at least `limit` if there is none before it. `limit` is not 0,
 * and where it is the constant SIZE_MAX its tests compile to nothing. */
INLINE size_t scan(const byte *start, byte wanted, bool or_null, size_t limit) {
  const bool unbounded = __builtin_constant_p(limit) && limit == SIZE_MAX;
  const size_t skipped = past(start, VECTOR);
  uint32_t found = LIKELY(stays_in_page(start, VECTOR))
                       ? zeros(stops(start, wanted, or_null))
                       : zeros(stops(start - skipped, wanted, or_null)) >> skipped;
  if (LIKELY(found))
    return first(found);

  for (size_t at = VECTOR - skipped;;) {
#pragma unroll
    for (int step = 0; step < 4; step++, at += VECTOR) {
      if (!unbounded && at >= limit)
        return at;
      found = zeros(stops(start + at, wanted, or_null));
      if (found)
        return at + first(found);
    }
    at -= past(start + at, 4 * VECTOR);
    while ((unbounded || at < limit) && !block_stops(start + at, wanted, or_null))
      at += 4 * VECTOR;
  }
}
