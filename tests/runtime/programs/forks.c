/* Hosts that fork. */
#include "scenarios.h"

#include <sys/wait.h>

static void add_once(uint64_t amount) {
  add(amount);
  say(sum());
}

static void say_status(void) {
  int status;
  wait(&status);
  say(WEXITSTATUS(status));
}

/* The enclave has to be told about each turn, and has nothing to do in any. */
static void many_directions(void) {
  static volatile int never, turns = 100000;
  for (int i = 0; i < turns; i++)
    if (never)
      total++;
}

/* The sleep outlasts two of the monitor's checks, with nobody holding the enclave. */
static void serve_later(void) {
  usleep(600000);
  do
    add_once(1);
  while (getchar() != EOF);
}

static void fork_twice(uint64_t) {
  add(40);
  for (int i = 0; i < 2; i++) {
    if (fork() != 0)
      exit(0);
    setsid();
  }
  serve_later();
}

static void call_daemon(uint64_t) {
  add(40);
  assert(daemon(0, 1) == 0);
  serve_later();
}

static void child_is_first(uint64_t) {
  if (fork() == 0) {
    many_directions();
    return add_once(1);
  }
  many_directions();
  say_status();
  many_directions();
  say(2);
  add_once(3);
}

static void parent_is_first(uint64_t) {
  int go[2];
  pipe(go);
  if (fork() == 0) {
    read(go[0], &(char){0}, 1);
    return add_once(2);
  }
  add_once(1);
  write(go[1], "", 1);
  say_status();
  add_once(3);
}

static void child_has_no_work(uint64_t) {
  if (fork() == 0)
    return many_directions();
  say_status();
  add_once(1);
}

static void child_skips_the_handlers(uint64_t) {
  if (_Fork() == 0)
    return add_once(2);
  say_status();
  add_once(1);
}

static void run_with_vfork(const char *command) {
  if (vfork() == 0)
    _exit(execlp("sh", "sh", "-c", command, NULL));
}

static void children_run_commands(uint64_t) {
  add(1);
  say(WEXITSTATUS(system("exit 3")));
  add(1);
  if (fork() == 0)
    _exit(execlp("sh", "sh", "-c", "exit 4", NULL));
  say_status();
  add(1);
  run_with_vfork("exit 5");
  say_status();
  say(sum());
}

/* The child stays until the input ends. The parent takes the enclave back, or leaves it on offer.
 */
static void child_outlives_parent(uint64_t parent_has_work) {
  if (fork() == 0) {
    getchar();
    _exit(0);
  }
  if (parent_has_work)
    say(sum());
}

int main(int, char **argv) {
  OFFER(fork_twice);
  OFFER(call_daemon);
  OFFER(child_is_first);
  OFFER(parent_is_first);
  OFFER(child_has_no_work);
  OFFER(child_skips_the_handlers);
  OFFER(children_run_commands);
  OFFER(child_outlives_parent);
  return 1;
}
