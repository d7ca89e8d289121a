#include "vector.h"

/* Zero in each byte where the strings differ or end. */
INLINE vector stops(const byte *a, const byte *b, size_t at) {
  vector bytes = load(a + at);
  return least(bytes, same(bytes, load(b + at)));
}

INLINE size_t rest_of_page(const byte *a, const byte *b) {
  return PAGE - (past(a, PAGE) > past(b, PAGE) ? past(a, PAGE) : past(b, PAGE));
}

/* The offset where the strings differ or end, or at least `limit`, which is not 0. */
INLINE size_t common_length(const byte *a, const byte *b, size_t limit) {
  size_t at = 0;
  if (LIKELY(stays_in_page(a, VECTOR) && stays_in_page(b, VECTOR))) {
    uint32_t found = zeros(stops(a, b, 0));
    if (LIKELY(found))
      return first(found);
    at = VECTOR - past(a, VECTOR);
  }

  while (at < limit) {
    const size_t end = at + rest_of_page(a + at, b + at);
    for (; at + 4 * VECTOR <= end && at < limit; at += 4 * VECTOR)
      if (zeros(least(least(stops(a, b, at), stops(a, b, at + VECTOR)),
                      least(stops(a, b, at + 2 * VECTOR), stops(a, b, at + 3 * VECTOR)))))
        break;
    for (; at + VECTOR <= end && at < limit; at += VECTOR) {
      uint32_t found = zeros(stops(a, b, at));
      if (found)
        return at + first(found);
    }
    /* The page's last vector repeats bytes that are known to agree, if there are enough. */
    if (end >= VECTOR && at < limit) {
      uint32_t found = zeros(stops(a, b, end - VECTOR));
      if (found)
        return end - VECTOR + first(found);
      at = end;
    }
    for (; at < end && at < limit; at++)
      if (a[at] != b[at] || !a[at])
        return at;
  }
  return at;
}

INLINE int compare(const char *left, const char *right, size_t limit) {
  const byte *a = (const byte *)left, *b = (const byte *)right;
  size_t at = LIKELY(limit > 0) ? common_length(a, b, limit) : 0;
  return at < limit ? a[at] - b[at] : 0;
}

DISPATCH(int, strcmp, (const char *a, const char *b), (a, b), compare(a, b, SIZE_MAX))

DISPATCH(int, strncmp, (const char *a, const char *b, size_t limit), (a, b, limit),
         compare(a, b, limit))
