// The second process of a hand-written baseline. Each side is pinned to a core of its own, and
// polls shared memory. Between samples the partner blocks, to leave its core to the other program.
#pragma once

#include "worker.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// Alone in a pair of lines, since processors fetch the neighbour of a line that misses.
struct line {
  _Alignas(128) _Atomic uint64_t turn;
  uint64_t value;
};

// The value of the request that ends a sample.
#define REST UINT64_MAX

static struct line *request;
static uint64_t turn;
static int alarm_pipe[2];

// The program defines these, which run in the partner.
static void prepare(void);
static void answer(uint64_t value);

static inline void post(struct line *line, uint64_t value) {
  line->value = value;
  atomic_store_explicit(&line->turn, turn, memory_order_release);
}

static inline uint64_t await(const struct line *line) {
  while (atomic_load_explicit(&line->turn, memory_order_acquire) != turn)
    __builtin_ia32_pause();
  return line->value;
}

static inline void ask(uint64_t value) {
  turn++;
  post(request, value);
}

static void *share(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    fail("no shared memory");
  return memory;
}

static void pin_to_allowed_core(int position) {
  cpu_set_t allowed, chosen;
  CPU_ZERO(&chosen);
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    for (int core = 0; core < CPU_SETSIZE; core++)
      if (CPU_ISSET(core, &allowed) && position-- == 0)
        CPU_SET(core, &chosen);
  if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
    fail("this baseline needs two cores");
}

static _Noreturn void be_partner(struct line *resting) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(alarm_pipe[1]);
  pin_to_allowed_core(1);
  prepare();
  for (char byte; read(alarm_pipe[0], &byte, 1) == 1; post(resting, 0))
    for (uint64_t value; turn++, (value = await(request)) != REST;)
      answer(value);
  _exit(0);
}

static void wake_or_rest(int begins) {
  if (begins) {
    if (write(alarm_pipe[1], "", 1) != 1)
      fail("the partner has gone");
  } else {
    ask(REST);
    await(request + 1);
  }
}

static int serve_with_partner(void) {
  request = share(2 * sizeof *request);
  pid_t partner = pipe(alarm_pipe) == 0 ? fork() : -1;
  if (partner < 0)
    fail("cannot start the partner");
  if (partner == 0)
    be_partner(request + 1);
  pin_to_allowed_core(0);
  return serve(wake_or_rest);
}
