// Round trips between the slices of one program: from the host, or from another enclave.
#include "worker.h"

#include <cleave.h>

static uint64_t color(blue) blue_step = 1;
static uint64_t color(red) red_step = 1;
static uint64_t amount;

static uint64_t run_case(const char *name, uint64_t count) {
  if (strcmp(name, "host") == 0) {
    amount = 0;
    for (uint64_t i = 0; i < count; i++)
      amount = cleave_declassify(cleave_classify(amount) + red_step);
    return amount;
  }
  // The loop is the enclaves' own, so the host only waits.
  uint64_t total = 0;
  for (uint64_t left = cleave_classify(count); left > 0; left--) {
    uint64_t there = cleave_declassify(total * blue_step);
    total = cleave_declassify(there + red_step);
  }
  return cleave_declassify(total * blue_step);
}

int main(void) { return serve(NULL); }
