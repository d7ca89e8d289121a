// The smallest calls into an enclave, from a loop that the host controls.
#include "worker.h"

#include <cleave.h>
#include <sched.h>

static uint64_t color(vault) total;
// In host memory, or the enclave could work out each argument itself and run ahead of the host.
static uint64_t amount;

static void add(void) { total += cleave_classify(amount); }

static uint64_t add_and_read(void) {
  add();
  return cleave_declassify(total);
}

static uint64_t run_case(const char *name, uint64_t count) {
  uint64_t expected = 0;
  total = 0;
  if (strcmp(name, "reply") == 0) {
    for (uint64_t i = 0; i < count; i++) {
      expected += amount;
      amount = add_and_read() % 8 + 1;
    }
  } else if (strcmp(name, "batched") == 0) {
    for (uint64_t i = 0; i < count; i++) {
      expected += amount = i;
      add();
    }
  } else if (strcmp(name, "flushed") == 0) {
    // The cheapest of external calls. The host must send what it has buffered before each one.
    for (uint64_t i = 0; i < count; i++) {
      expected += amount = i;
      add();
      sched_getcpu();
    }
  } else {
    fail("unknown case");
  }
  if (cleave_declassify(total) != expected)
    fail("a call was lost");
  return 0;
}

int main(void) { return serve(NULL); }
