// A call with an argument of 32 KiB, and a word for its result.
#include "worker.h"

#include <cleave.h>

enum { BYTES = 32 << 10 };

static unsigned char source[BYTES];
static unsigned char color(vault) inside[BYTES];

static uint64_t run_case(const char *name, uint64_t count) {
  (void)name;
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    source[BYTES - 1] = (unsigned char)i;
    cleave_classify_bytes(inside, BYTES, source, BYTES);
    checksum += cleave_declassify(inside[BYTES - 1]);
  }
  return checksum;
}

int main(void) { return serve(NULL); }
