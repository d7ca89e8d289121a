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

/* Each has a small stack. */
static inline void in_threads(uint64_t count, void *(*body)(void *)) {
  pthread_t *threads = calloc(count, sizeof *threads);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  for (uint64_t i = 0; i < count; i++)
    assert(pthread_create(&threads[i], &small, body, (void *)i) == 0);
  for (uint64_t i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  free(threads);
}

static inline unsigned char pattern(size_t i) { return (unsigned char)(i * 2654435761u >> 11); }

/* Round a word, a sealed chunk and a ring, and one that is far larger. */
static const size_t SIZES[] = {0, 1, 7, 9, 4063, 4064, 4065, 65535, 65536, 65537, 64 << 20};

#endif
