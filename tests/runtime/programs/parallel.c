/* For an enclave with several executors. Each scenario asserts what it expects. */
#include "scenarios.h"

#include <stdatomic.h>

static int color(vault) arrived[2];

/* Plain loads give no other fiber a turn, so this ends only if two run at once. */
static void *meet(void *number) {
  int own = cleave_classify((int)(uintptr_t)number) & 1;
  arrived[own] = 1;
  while (!arrived[!own])
    __asm__ volatile("" ::: "memory");
  assert(cleave_declassify(arrived[own]));
  return NULL;
}

static void two_at_once(uint64_t) { in_threads(2, meet); }

static _Atomic(uint64_t *) color(vault) exchanged;

/* Each frees blocks that others have allocated. */
static void *use_the_heap(void *) {
  for (size_t i = 0; i < 300000; i++) {
    size_t words = 1 + i * 7 % 40;
    uint64_t *block = malloc(8 * words);
    assert(block && block[0] == 0 && block[words - 1] == 0);
    block[words - 1] = block[0] = words;
    block = atomic_exchange(&exchanged, block);
    assert(!block || block[block[0] - 1] == block[0]);
    free(block);
  }
  return NULL;
}

static void heap(uint64_t threads) { in_threads(threads, use_the_heap); }

struct account {
  int number;
  uint64_t color(vault) * balance;
};

static void *use_twins(void *) {
  for (int round = 0; round < 200; round++) {
    struct account *accounts = calloc(20, sizeof *accounts);
    for (int i = 0; i < 20; i++) {
      accounts[i].balance = malloc(512);
      *accounts[i].balance = (uint64_t)(round + i);
    }
    for (int i = 0; i < 20; i++) {
      assert(cleave_declassify(*accounts[i].balance) == (uint64_t)(round + i));
      free(accounts[i].balance);
    }
    free(accounts);
  }
  return NULL;
}

static void twins(uint64_t threads) { in_threads(threads, use_twins); }

static pthread_mutex_t color(vault) lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t color(vault) changed = PTHREAD_COND_INITIALIZER;

static void *take_turns(void *number) {
  uint64_t own = cleave_classify((uint64_t)number);
  for (int i = 0; i < 2000; i++) {
    pthread_mutex_lock(&lock);
    while (total % 4 != own)
      pthread_cond_wait(&changed, &lock);
    total++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

static void locks(uint64_t) {
  in_threads(4, take_turns);
  assert(sum() == 8000);
}

static void serve(uint64_t) {
  do
    say(sum());
  while (getchar() != EOF);
}

int main(int, char **argv) {
  OFFER(two_at_once);
  OFFER(heap);
  OFFER(twins);
  OFFER(locks);
  OFFER(serve);
  return 1;
}
