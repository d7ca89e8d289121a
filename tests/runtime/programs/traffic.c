/* Hosts that load the channel. Each asserts what it expects. */
#include "scenarios.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/time.h>

/* `bytes` has room for one more, which must stay as it is. */
static void invert(unsigned char *bytes, size_t length) {
  for (size_t i = 0; i <= length; i++)
    bytes[i] = pattern(i);
  size_t n = cleave_classify(length);
  unsigned char color(vault) *block = malloc(n + 3), *inside = block + n % 4;
  cleave_classify_bytes(inside, n, bytes, length);
  for (size_t i = 0; i < n; i++)
    inside[i] ^= 0xff;
  cleave_declassify_bytes(bytes, inside, n);
  free(block);
  for (size_t i = 0; i <= length; i++)
    assert(bytes[i] == (pattern(i) ^ (i < length ? 0xff : 0)));
}

static void buffers(uint64_t largest) {
  unsigned char *bytes = malloc(largest + 16);
  for (size_t n = 0; n < 300; n++)
    invert(bytes + n % 11, n);
  for (size_t n = 512; n <= largest; n *= 2)
    for (size_t less = 0; less < 3; less++)
      invert(bytes + less, n + 1 - less);
}

static void *invert_every_size(void *) {
  for (const size_t *size = SIZES; size < SIZES + sizeof SIZES / sizeof *SIZES; size++) {
    unsigned char *bytes = malloc(*size + 1);
    invert(bytes, *size);
    free(bytes);
  }
  return NULL;
}

static void buffers_from_a_small_stack(uint64_t) { in_threads(1, invert_every_size); }

static void *add_under_a_host_lock(void *) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static uint64_t added;
  for (int i = 0; i < 2000; i++) {
    pthread_mutex_lock(&mutex);
    if (i % 16 == 0)
      assert(sum() == added);
    add(1);
    added++;
    pthread_mutex_unlock(&mutex);
    if (i % 4 == 0)
      sched_yield();
  }
  return NULL;
}

static void host_lock(uint64_t threads) { in_threads(threads, add_under_a_host_lock); }

/* The holder needs the host to go on, while the other fibers spin. */
static void *add_under_an_enclave_lock(void *) {
  static atomic_flag color(vault) locked;
  for (int i = 0; i < 100; i++) {
    while (atomic_flag_test_and_set(&locked))
      ;
    volatile uint64_t seen = sum();
    total = cleave_classify(seen) + 1;
    atomic_flag_clear(&locked);
  }
  return NULL;
}

static void enclave_lock(uint64_t threads) {
  in_threads(threads, add_under_an_enclave_lock);
  assert(sum() == 100 * threads);
}

static pthread_barrier_t all_inside;

static void *meet(void *argument) {
  uint64_t color(vault) mine = cleave_classify((uint64_t)argument) * 3;
  assert(cleave_declassify(mine) == (uint64_t)argument * 3);
  pthread_barrier_wait(&all_inside);
  assert(cleave_declassify(mine + 1) == (uint64_t)argument * 3 + 1);
  return NULL;
}

static void all_at_once(uint64_t threads) {
  pthread_barrier_init(&all_inside, NULL, (unsigned)threads);
  in_threads(threads, meet);
}

static void add_and_exit(void) {
  add(1);
  pthread_exit(NULL);
}

static void *exit_in_a_callback(void *) {
  pthread_once_t once = PTHREAD_ONCE_INIT;
  add(1);
  pthread_once(&once, add_and_exit);
  return NULL;
}

static void threads_that_exit(uint64_t threads) {
  for (uint64_t i = 0; i < threads; i++)
    in_threads(1, exit_in_a_callback);
  assert(sum() == 2 * threads);
}

static uint64_t turn;

/* Most of its directions are never sent, since no work follows them. */
static void be_called_back(void) {
  static volatile int never;
  for (int directions = turn % 1000 ? 1 : 2000; directions > 0; directions--)
    if (never)
      total--;
  if (turn % 3 == 0)
    add(1);
}

/* Two lanes take turns, many more times than the ring of turns holds. */
static void callbacks(uint64_t count) {
  for (turn = 0; turn < count; turn++) {
    add(1);
    pthread_once(&(pthread_once_t){PTHREAD_ONCE_INIT}, be_called_back);
  }
  assert(sum() == count + (count + 2) / 3);
}

static void *release_a_stream(void *) {
  uint64_t color(vault) next = 0;
  for (uint64_t i = 0; i < 100000; i++) {
    volatile uint64_t released = cleave_declassify(next++ << 30);
    if (released != i << 30)
      abort();
  }
  return NULL;
}

static void streams_of_releases(uint64_t threads) { in_threads(threads, release_a_stream); }

static atomic_ulong handled;
static uint64_t color(vault) handled_inside;

static void enter_from_handler(int) {
  static unsigned char bytes[3001];
  handled_inside++;
  if (handled++ % 2)
    invert(bytes, sizeof bytes - 1);
}

static void add_one(void) { add(1); }

static void signals(uint64_t count) {
  static unsigned char bytes[100001];
  uint64_t rounds = 0;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = enter_from_handler}, NULL);
  /* The timer is set anew each time, so that a slow machine still gets out of the handler. */
  for (errno = 0; handled < count;) {
    uint64_t before = handled;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + before % 100}}, NULL);
    for (; handled == before; rounds++) {
      pthread_once(&(pthread_once_t){PTHREAD_ONCE_INIT}, add_one);
      add(1);
      if (rounds % 256 == 0)
        invert(bytes, sizeof bytes - 1);
    }
  }
  assert(errno == 0);
  signal(SIGALRM, SIG_IGN);
  assert(sum() == 2 * rounds && cleave_declassify(handled_inside) == handled);
}

static void random_words(uint64_t count) {
  while (count-- > 0) {
    cleave_random(&total, sizeof total);
    say(sum());
  }
}

int main(int, char **argv) {
  OFFER(buffers);
  OFFER(buffers_from_a_small_stack);
  OFFER(host_lock);
  OFFER(enclave_lock);
  OFFER(all_at_once);
  OFFER(threads_that_exit);
  OFFER(callbacks);
  OFFER(streams_of_releases);
  OFFER(signals);
  OFFER(random_words);
  return 1;
}
