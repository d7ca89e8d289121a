/* Each size class is covered by pieces from both ends, which may overlap in the middle. */
#include "vector.h"

/* For sizes from `piece` to twice that. */
#define FILL_ENDS(piece)                                                                           \
  do {                                                                                             \
    typedef byte part __attribute__((ext_vector_type(piece), aligned(1), may_alias));              \
    *(part *)to = *(part *)(to + size - (piece)) = value;                                          \
  } while (0)

INLINE void fill_block(byte *at, vector value) {
  for (size_t index = 0; index < 4; index++)
    store(at + index * VECTOR, value);
}

INLINE byte *fill(byte *to, byte value, size_t size) {
  if (size < VECTOR) {
    if (size >= 16)
      FILL_ENDS(16);
    else if (size >= 8)
      FILL_ENDS(8);
    else if (size >= 4)
      FILL_ENDS(4);
    else if (size > 0)
      to[0] = to[size / 2] = to[size - 1] = value;
  } else if (size <= 2 * VECTOR) {
    FILL_ENDS(VECTOR);
  } else if (size <= 4 * VECTOR) {
    FILL_ENDS(2 * VECTOR);
  } else {
    byte *last = to + size - 4 * VECTOR;
    store(to, value);
#pragma nounroll
    for (byte *at = to + VECTOR - past(to, VECTOR); at < last; at += 4 * VECTOR)
      fill_block(at, value);
    fill_block(last, value);
  }
  return to;
}

DISPATCH(void *, memset, (void *to, int value, size_t size), (to, value, size),
         fill(to, (byte)value, size))
