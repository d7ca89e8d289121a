// The floor for a call between processes that sleep: one futex there, and another back.
#include "worker.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
  _Atomic unsigned request, reply;
} *shared;
static unsigned turn;

static void post(_Atomic unsigned *word) {
  *word = turn;
  syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

static void await(_Atomic unsigned *word) {
  while (*word != turn)
    syscall(SYS_futex, word, FUTEX_WAIT, turn - 1, NULL);
}

static uint64_t run_case(const char *name, uint64_t count) {
  (void)name;
  for (uint64_t i = 0; i < count; i++) {
    turn++;
    post(&shared->request);
    await(&shared->reply);
  }
  return 0;
}

int main(void) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t partner = shared == MAP_FAILED ? -1 : fork();
  if (partner < 0)
    fail("cannot start the partner");
  if (partner > 0)
    return serve(NULL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (;;) {
    turn++;
    await(&shared->request);
    post(&shared->reply);
  }
}
