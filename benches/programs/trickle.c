// One call every 3 ms.
#include "worker.h"

#include <cleave.h>

static uint64_t color(vault) total;
static uint64_t amount = 1;

static uint64_t run_case(const char *name, uint64_t count) {
  (void)name;
  struct timespec next;
  clock_gettime(CLOCK_MONOTONIC, &next);
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    next.tv_nsec += 3000000;
    next.tv_sec += next.tv_nsec / 1000000000;
    next.tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    total += cleave_classify(amount);
    checksum += cleave_declassify(total);
  }
  return checksum;
}

int main(void) { return serve(NULL); }
