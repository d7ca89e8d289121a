// A benchmark program stays alive between samples, so that they can alternate quickly with those of
// its baseline. For each line "CASE WARM_UP COUNT" it prints "NANOSECONDS CHECKSUM", where the time
// is that of one of the COUNT operations, which follow WARM_UP untimed ones.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The program defines this. It returns only when all the work is done, in enclaves too.
static uint64_t run_case(const char *name, uint64_t count);

[[noreturn]] static inline void fail(const char *reason) {
  fprintf(stderr, "benchmark: %s\n", reason);
  exit(1);
}

static inline double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline uint64_t next_random(uint64_t state) {
  return state * 6364136223846793005u + 1442695040888963407u;
}

// `around` is told when a sample begins and ends, if it is not null.
static inline int serve(void (*around)(int begins)) {
  char name[32];
  uint64_t warm_up, count;
  while (scanf("%31s %" SCNu64 " %" SCNu64, name, &warm_up, &count) == 3) {
    if (around)
      around(1);
    if (warm_up)
      run_case(name, warm_up);
    double start = nanoseconds();
    uint64_t checksum = run_case(name, count);
    double elapsed = nanoseconds() - start;
    if (around)
      around(0);
    printf("%.3f %" PRIu64 "\n", elapsed / (double)count, checksum);
    fflush(stdout);
  }
  return 0;
}
