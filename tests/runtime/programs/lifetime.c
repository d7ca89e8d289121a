/* Hosts that wait, fail, and close things. */
#include "scenarios.h"

#include <fcntl.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>

static uint64_t seen_by_constructor;

__attribute__((constructor)) static void construct(void) { seen_by_constructor = sum() + 1; }

static void add_once(uint64_t amount) {
  add(amount);
  say(sum());
}

/* Answers each line of input, and is blocked in read() in between. */
static void serve(uint64_t) {
  do
    add_once(1);
  while (getchar() != EOF);
}

static void loop(void) {
  for (total = 1; total != 0;)
    total = (total * 3) | 1;
}

static void loop_inside(uint64_t) {
  say(sum());
  loop();
  say(sum());
}

static void *loop_in_a_thread(void *looping) {
  pthread_barrier_wait(looping);
  loop();
  say(sum());
  return NULL;
}

static void exit_while_a_thread_loops(uint64_t) {
  static pthread_barrier_t looping;
  pthread_t thread;
  pthread_barrier_init(&looping, NULL, 2);
  pthread_create(&thread, NULL, loop_in_a_thread, &looping);
  pthread_barrier_wait(&looping);
  usleep(50000);
}

static void wait_while_a_thread_loops(uint64_t) {
  exit_while_a_thread_loops(0);
  say(0);
  pause();
}

/* This work needs no answer, and never gets its turn. */
static void exit_with_work_behind_the_loop(uint64_t) {
  exit_while_a_thread_loops(0);
  add(1);
}

static uint64_t descend(uint64_t depth) {
  volatile char frame[1000];
  frame[0] = (char)depth;
  return depth == UINT64_MAX ? 0 : descend(depth + 1) + (uint64_t)frame[0];
}

static void fault(uint64_t choice) {
  static int color(vault) *volatile nowhere;
  static volatile int color(vault) zero;
  static char color(vault) small[4];
  static char large[8];
  uint64_t color(vault) kind = cleave_classify(choice);
  if (kind == 0)
    abort();
  assert(kind != 1);
  if (kind == 2)
    *nowhere = 1;
  if (kind == 3)
    zero = (int)kind / zero;
  if (kind == 4)
    total = descend(kind);
  if (kind == 5)
    __builtin_trap();
  if (kind == 7)
    nowhere[1 << 28] = 1;
  if (kind == 8 || kind == 9)
    nowhere = malloc(1 << 30);
  if (kind == 8)
    *nowhere = 1;
  assert(kind != 9 || nowhere);
  cleave_classify_bytes(small, sizeof small, large, choice == 6 ? sizeof large : 0);
}

static void leave_quietly(int) { _exit(0); }

static void fault_then_wait(uint64_t kind) {
  for (int number = 1; number < 32; number++)
    sigaction(number, &(struct sigaction){.sa_handler = leave_quietly}, NULL);
  add(31337);
  fault(kind);
  say(sum());
}

static void fault_then_exit(uint64_t kind) {
  printf("never flushed");
  fault(kind);
}

static void look_around(uint64_t) {
  int changed_signals = 0, open_files = 0;
  sigset_t blocked;
  sigprocmask(SIG_SETMASK, NULL, &blocked);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    changed_signals += sigismember(&blocked, number) ||
                       (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN);
  }
  for (int file = 3; file < 100; file++)
    open_files += fcntl(file, F_GETFD) >= 0;
  printf("constructor %lu signals %d files %d single-threaded %d children %d\n",
         seen_by_constructor, changed_signals, open_files, __libc_single_threaded,
         waitpid(-1, NULL, WNOHANG) != -1);
}

/* A thread needs a lane of its own, which the host then has to map without a descriptor. */
static void *exit_with_the_sum(void *) { _exit((int)sum() + 41); }

static void close_everything(uint64_t) {
  pthread_t thread;
  add_once(1);
  closefrom(1);
  getchar();
  close(0);
  pthread_create(&thread, NULL, exit_with_the_sum, NULL);
  pthread_join(thread, NULL);
}

static void execute(uint64_t) {
  add_once(1);
  execlp("cat", "cat", NULL);
}

static void drop_privileges(uint64_t user) {
  assert(setgid(user) == 0 && setuid(user) == 0);
  serve(0);
}

static void count_messages(uint64_t calls) {
  uint64_t seen = 0;
  chdir("/");
  for (uint64_t i = 0; i < calls; i++) {
    add(i);
    seen += sum() + cleave_declassify(total * 2);
  }
  say(seen);
}

int main(int, char **argv) {
  OFFER(add_once);
  OFFER(serve);
  OFFER(loop_inside);
  OFFER(exit_while_a_thread_loops);
  OFFER(wait_while_a_thread_loops);
  OFFER(exit_with_work_behind_the_loop);
  OFFER(fault_then_wait);
  OFFER(fault_then_exit);
  OFFER(look_around);
  OFFER(close_everything);
  OFFER(execute);
  OFFER(drop_privileges);
  OFFER(count_messages);
  return 1;
}
