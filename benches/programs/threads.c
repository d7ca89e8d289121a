// Calls with replies, shared out among as many threads as the case says.
#include "worker.h"

#include <cleave.h>
#include <pthread.h>

enum { MOST_THREADS = 64 };

static _Thread_local uint64_t amount;
static uint64_t color(vault) step = 1;
static uint64_t calls_each;

static void *call(void *unused) {
  for (uint64_t i = 0; i < calls_each; i++)
    amount = cleave_declassify(cleave_classify(amount) + step);
  if (amount != calls_each)
    fail("a call was lost");
  return unused;
}

static uint64_t run_case(const char *name, uint64_t count) {
  pthread_t threads[MOST_THREADS];
  uint64_t thread_count = strtoull(name, NULL, 10);
  if (thread_count == 0 || thread_count > MOST_THREADS)
    fail("unknown case");
  calls_each = (count + thread_count - 1) / thread_count;
  for (uint64_t i = 0; i < thread_count; i++)
    if (pthread_create(&threads[i], NULL, call, NULL) != 0)
      fail("cannot start a thread");
  for (uint64_t i = 0; i < thread_count; i++)
    pthread_join(threads[i], NULL);
  return 0;
}

int main(void) { return serve(NULL); }
