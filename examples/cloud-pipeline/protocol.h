#include <stdint.h>

/* The body of storage's "batch". The reply has an example for each of these turns. */
struct turns {
  uint64_t first, count;
};
