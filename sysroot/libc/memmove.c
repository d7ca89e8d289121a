/* Each size class is covered by pieces from both ends, which may overlap in the middle. A piece
 * is read before any write could reach it, so memcpy needs no code of its own. */
#include "vector.h"

#define BLOCK (4 * VECTOR)

/* For sizes from `piece` to twice that. */
#define MOVE_ENDS(piece)                                                                           \
  do {                                                                                             \
    typedef byte part __attribute__((ext_vector_type(piece), aligned(1), may_alias));              \
    part head = *(const part *)from, tail = *(const part *)(from + size - (piece));                \
    *(part *)to = head;                                                                            \
    *(part *)(to + size - (piece)) = tail;                                                         \
  } while (0)

typedef struct {
  vector a, b, c, d;
} block;

INLINE block load_block(const byte *at) {
  return (block){load(at), load(at + VECTOR), load(at + 2 * VECTOR), load(at + 3 * VECTOR)};
}

INLINE void store_block(byte *at, block value) {
  store(at, value.a);
  store(at + VECTOR, value.b);
  store(at + 2 * VECTOR, value.c);
  store(at + 3 * VECTOR, value.d);
}

INLINE void move_forward(byte *to, const byte *from, size_t size) {
  vector head = load(from);
  block tail = load_block(from + size - BLOCK);
  for (size_t at = VECTOR - past(to, VECTOR); at < size - BLOCK; at += BLOCK)
    store_block(to + at, load_block(from + at));
  store_block(to + size - BLOCK, tail);
  store(to, head);
}

INLINE void move_backward(byte *to, const byte *from, size_t size) {
  block head = load_block(from);
  vector tail = load(from + size - VECTOR);
  for (size_t end = size - 1 - past(to + size - 1, VECTOR); end > BLOCK; end -= BLOCK)
    store_block(to + end - BLOCK, load_block(from + end - BLOCK));
  store_block(to, head);
  store(to + size - VECTOR, tail);
}

INLINE byte *move(byte *to, const byte *from, size_t size) {
  if (size < VECTOR) {
    if (size >= 16)
      MOVE_ENDS(16);
    else if (size >= 8)
      MOVE_ENDS(8);
    else if (size >= 4)
      MOVE_ENDS(4);
    else if (size >= 2)
      MOVE_ENDS(2);
    else if (size == 1)
      *to = *from;
  } else if (size <= 2 * VECTOR) {
    MOVE_ENDS(VECTOR);
  } else if (size <= BLOCK) {
    MOVE_ENDS(2 * VECTOR);
  } else if (size <= 2 * BLOCK) {
    block head = load_block(from), tail = load_block(from + size - BLOCK);
    store_block(to, head);
    store_block(to + size - BLOCK, tail);
  } else if ((uintptr_t)to - (uintptr_t)from >= size) {
    move_forward(to, from, size);
  } else {
    move_backward(to, from, size);
  }
  return to;
}

DISPATCH(void *, memmove, (void *to, const void *from, size_t size), (to, from, size),
         move(to, from, size))

void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));
