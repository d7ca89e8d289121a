/* Hosts that use <cleave/message.h>. Each asserts what it expects. */
#include "post.h"
#include "scenarios.h"

#include <stdatomic.h>
#include <time.h>

static int left, right;

static uint64_t ask(int enclave, int id, uint64_t word) {
  assert(cleave_send(enclave, id, word) == 0);
  return take(enclave, id).word;
}

static uint64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

#define FAILS_WITH(error, call) assert((call) == -1 && errno == (error))

static void bad_arguments(uint64_t) {
  FAILS_WITH(ENOENT, cleave_load("middle"));
  FAILS_WITH(ENOENT, cleave_load(""));
  FAILS_WITH(ENOENT, cleave_load("vault"));
  FAILS_WITH(EINVAL, cleave_add_worker(CLEAVE_HOST));
  FAILS_WITH(EINVAL, cleave_add_worker(99));
  FAILS_WITH(ESRCH, cleave_remove_worker(7));
  FAILS_WITH(EINVAL, cleave_send(CLEAVE_ANY, 0, 0));
  FAILS_WITH(EINVAL, cleave_send(3, 0, 0));
  FAILS_WITH(EINVAL, cleave_send(left, -1, 0));
  FAILS_WITH(EINVAL, cleave_recv(3, 0, NULL, NULL, 0, 0));
  FAILS_WITH(EINVAL, cleave_recv(left, -2, NULL, NULL, 0, 0));
}

static void round_trip(size_t size, int is_passed_on) {
  unsigned char *bytes = malloc(size + 1);
  for (size_t i = 0; i <= size; i++)
    bytes[i] = pattern(i);
  struct cleave_message message;
  assert(cleave_send_bytes(left, is_passed_on ? PASS_ON : INVERT, bytes, size) == 0);
  if (size > 0) {
    FAILS_WITH(EMSGSIZE, cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &message, bytes, size - 1, -1));
    assert(message.size == size);
  }
  assert(cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &message, bytes, size + 1, CLEAVE_FOREVER) == 0);
  assert(message.size == size && message.word == 0);
  assert(message.sender == (is_passed_on ? right : left));
  assert(message.id == (is_passed_on ? left : CLEAVE_HOST));
  for (size_t i = 0; i <= size; i++)
    assert(bytes[i] == (pattern(i) ^ (i < size ? 0xff : 0)));
  free(bytes);
}

static void *send_every_size(void *) {
  for (const size_t *size = SIZES; size < SIZES + sizeof SIZES / sizeof *SIZES; size++)
    for (int is_passed_on = 0; is_passed_on < 2; is_passed_on++)
      round_trip(*size, is_passed_on);
  return NULL;
}

static void buffers(uint64_t) {
  cleave_add_worker(left);
  cleave_add_worker(right);
  in_threads(1, send_every_size);
}

static void filters(uint64_t) {
  cleave_add_worker(left);
  cleave_add_worker(right);
  for (int i = 0; i < 1000; i++)
    cleave_send(i % 2 ? left : right, ECHO + i % 5, (uint64_t)i);
  for (int id = ECHO + 4; id > ECHO; id--)
    for (int i = id - ECHO; i < 1000; i += 5)
      assert(take(i % 2 ? left : right, id).word == (uint64_t)i + 1);
  for (int i = 5; i < 1000; i += 10)
    assert(take(left, CLEAVE_ANY).word == (uint64_t)i + 1);
  for (int i = 0; i < 1000; i += 10)
    assert(take(CLEAVE_ANY, ECHO).word == (uint64_t)i + 1);
  FAILS_WITH(ETIMEDOUT, cleave_recv(CLEAVE_ANY, CLEAVE_ANY, NULL, NULL, 0, 0));

  char text[4];
  cleave_send_bytes(CLEAVE_HOST, 1, "one", 4);
  cleave_send(CLEAVE_HOST, INT32_MAX, UINT64_MAX);
  assert(take(CLEAVE_HOST, INT32_MAX).word == UINT64_MAX);
  FAILS_WITH(EMSGSIZE, cleave_recv(CLEAVE_HOST, 1, NULL, text, 3, 0));
  assert(cleave_recv(CLEAVE_HOST, 1, NULL, text, 4, 0) == 0 && strcmp(text, "one") == 0);
}

static void time_limits(uint64_t) {
  cleave_add_worker(left);
  for (uint64_t limit = 0; limit <= 30000; limit += 15000) {
    uint64_t start = microseconds();
    FAILS_WITH(ETIMEDOUT, cleave_recv(left, UNUSED, NULL, NULL, 0, (int64_t)limit));
    assert(microseconds() - start >= limit);
    assert(ask(left, WAIT, limit) == ETIMEDOUT);
    assert(microseconds() - start >= 2 * limit);
  }
  cleave_send(left, WAIT, INT64_MAX);
  usleep(20000);
  cleave_send(left, UNUSED, 0);
  struct cleave_message message;
  assert(cleave_recv(left, WAIT, &message, NULL, 0, INT64_MAX) == 0 && message.word == 0);
}

static void workers_come_and_go(uint64_t rounds) {
  int first = cleave_add_worker(left);
  assert(cleave_load("left") == left && ask(left, STATE, 0) == 101);
  for (uint64_t i = 0; i < rounds; i++) {
    int others[] = {cleave_add_worker(left), cleave_add_worker(left)};
    assert(ask(left, ECHO, i) == i + 1);
    assert(cleave_remove_worker(others[i % 2]) == 0 && cleave_remove_worker(others[!(i % 2)]) == 0);
  }
  assert(ask(left, STATE, 0) == 101);

  /* A worker is removed out of a wait that has a limit, too. */
  cleave_send(left, WAIT, INT64_MAX);
  cleave_send(left, ECHO, 0);
  usleep(50000);
  assert(cleave_remove_worker(first) == 0);
  FAILS_WITH(ESRCH, cleave_remove_worker(first));

  /* Messages wait for a worker. One that has ended by itself can still be removed. */
  cleave_send(left, QUIT, 0);
  int quitter = cleave_add_worker(left), last = cleave_add_worker(left);
  assert(take(left, ECHO).word == 1);
  while (ask(left, STATE, 0) != 101)
    ;
  assert(cleave_remove_worker(quitter) == 0 && cleave_remove_worker(last) == 0);
}

static atomic_ulong sent;

static void *send_without_end(void *) {
  for (uint64_t i = 0; i < 100000; i++, sent++)
    cleave_send(left, ECHO, i);
  return NULL;
}

static void full_rings(uint64_t) {
  pthread_t sender;
  pthread_create(&sender, NULL, send_without_end, NULL);
  usleep(100000);
  assert(sent <= 1024);
  cleave_add_worker(left);
  /* It holds what is in its way, but only so much. */
  FAILS_WITH(ETIMEDOUT, cleave_recv(left, UNUSED, NULL, NULL, 0, 200000));
  assert(sent <= 2 * 1024 + 4096 + 2);
  for (uint64_t i = 0; i < 100000; i++)
    assert(take(left, ECHO).word == i + 1);
  pthread_join(sender, NULL);
}

static void *converse(void *number) {
  int id = ECHO + (int)(uintptr_t)number;
  for (uint64_t i = 0; i < 200; i++)
    assert(ask(i % 2 ? left : right, id, i * (uint64_t)id) == i * (uint64_t)id + 1);
  return NULL;
}

static void many_threads(uint64_t threads) {
  for (int i = 0; i < 6; i++)
    cleave_add_worker(i % 2 ? left : right);
  in_threads(threads, converse);
}

static void *ask_once(void *number) {
  assert(ask(left, ECHO, 1) == 2);
  return number;
}

static void short_lived_threads(uint64_t count) {
  cleave_add_worker(left);
  for (uint64_t i = 0; i < count; i++)
    in_threads(1, ask_once);
}

/* The message stays in its ring until there is a line of input. */
static void whisper(uint64_t to_host) {
  cleave_add_worker(left);
  ask(left, WHISPER, to_host ? CLEAVE_HOST : (uint64_t)right);
  say(0);
  getchar();
  cleave_add_worker(right);
  say(take(right, HEARD).word);
  getchar();
}

static void beside_colors(uint64_t) {
  cleave_add_worker(left);
  add(ask(left, ECHO, 40));
  assert(ask(left, ECHO, sum()) == 42);
}

static void exit_while_a_worker_loops(uint64_t) {
  cleave_add_worker(left);
  ask(left, SPIN, 0);
}

static void crash(uint64_t address) {
  cleave_add_worker(left);
  ask(left, CRASH, address);
}

int main(int, char **argv) {
  FAILS_WITH(EINVAL, cleave_add_worker(1));
  left = cleave_load("left");
  right = cleave_load("right");
  OFFER(bad_arguments);
  OFFER(buffers);
  OFFER(filters);
  OFFER(time_limits);
  OFFER(workers_come_and_go);
  OFFER(full_rings);
  OFFER(many_threads);
  OFFER(short_lived_threads);
  OFFER(whisper);
  OFFER(beside_colors);
  OFFER(exit_while_a_worker_loops);
  OFFER(crash);
  return 1;
}
