// Spawns COUNT processes of the program that its argument names, all at once, and reaps them.
#include "worker.h"

#include <spawn.h>
#include <sys/wait.h>

static char **command;

static uint64_t run_case(const char *, uint64_t count) {
  char *no_environment[] = {NULL};
  for (uint64_t i = 0; i < count; i++)
    if (posix_spawn(NULL, command[0], NULL, NULL, command, no_environment))
      fail("cannot spawn a process");
  for (uint64_t i = 0; i < count; i++) {
    int status;
    if (wait(&status) < 0 || status)
      fail("a process has failed");
  }
  return count;
}

int main(int, char **words) {
  command = words + 1;
  return serve(NULL);
}
