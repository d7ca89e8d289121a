/* Threads that each make one call, with or without state of their own inside. */
#include "scenarios.h"

static void *add_in_passing(void *) {
#ifdef OWN_STATE
  static _Thread_local uint64_t color(vault) own[100];
  __atomic_fetch_add(&total, ++own[99], __ATOMIC_RELAXED);
#else
  __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
#endif
  return NULL;
}

/* Stops for a line of input after each tenth of them. */
static void short_lived_threads(uint64_t threads) {
  for (uint64_t started = 0; started < threads;) {
    in_threads(4, add_in_passing);
    if ((started += 4) % (threads / 10) == 0) {
      say(sum());
      getchar();
    }
  }
}

int main(int, char **argv) {
  OFFER(short_lived_threads);
  return 1;
}
