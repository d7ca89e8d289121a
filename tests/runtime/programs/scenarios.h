/* For a program that plays one of several scenarios: `PROGRAM SCENARIO [NUMBER]`. */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#define _GNU_SOURCE
#include <assert.h>
#include <cleave.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

/* In `main`. A table would make an entry of each scenario. */
#define OFFER(scenario)                                                                            \
  if (strcmp(argv[1], #scenario) == 0)                                                             \
  return scenario(argv[2] ? strtoul(argv[2], NULL, 0) : 0), 0

static uint64_t color(vault) total;

static inline void add(uint64_t amount) { total += cleave_classify(amount); }

static inline uint64_t sum(void) { return cleave_declassify(total); }

static inline void say(uint64_t number) {
  printf("%lu\n", number);
  fflush(stdout);
}

#endif
