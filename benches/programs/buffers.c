// Copies BYTES into an enclave and out again, between aligned or odd addresses.
#include "worker.h"

#include <cleave.h>

enum { PAGE = 4096 };

_Alignas(PAGE) static unsigned char source[BYTES + PAGE], destination[BYTES + PAGE];
_Alignas(PAGE) static unsigned char color(vault) inside[BYTES + PAGE];

static uint64_t run_case(const char *name, uint64_t count) {
  size_t is_odd = strcmp(name, "unaligned") == 0;
  unsigned char *from = source + is_odd, *to = destination + 3 * is_odd;
  unsigned char *through = inside + 5 * (cleave_classify(is_odd) & 1);
  for (size_t i = 0; i < BYTES && i < PAGE; i++)
    from[i] = (unsigned char)i;
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    from[BYTES - 1] = (unsigned char)i;
    cleave_classify_bytes(through, BYTES, from, BYTES);
    cleave_declassify_bytes(to, through, BYTES);
    checksum = checksum * 3 + to[BYTES - 1] + to[i % 63];
  }
  return checksum;
}

int main(void) { return serve(NULL); }
