/* Threads in which two enclaves pass words both ways, with too few releases to keep any ring from
 * filling. */
#include <cleave.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static volatile uint64_t rounds = 30000;

static void *relay(void *result) {
  uint64_t color(blue) first = 1;
  uint64_t color(red) second = 2;
  for (uint64_t round = 0; round < rounds; round++) {
    first = first * 31 + cleave_classify(round);
    second = second * 33 + cleave_declassify(first) + cleave_classify(~round);
    if (round % 10000 < 100)
      first ^= cleave_declassify(second);
  }
  *(uint64_t *)result = cleave_declassify(second);
  return NULL;
}

int main(void) {
  pthread_t threads[3];
  uint64_t results[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, relay, &results[i]);
  for (int i = 0; i < 3; i++) {
    pthread_join(threads[i], NULL);
    printf("%lx\n", results[i]);
  }
}
