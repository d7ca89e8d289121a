/* Linked into a program with --wrap, this records what the host sends or takes the host's place.
 *
 * With MOCK=record the program runs as usual, and its messages go to standard error as a script.
 * With MOCK=replay it never starts. A child process runs the script on standard input instead,
 * while the parent stays so that the channel can be read however the child ends. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LANES = 2 };

void __real_cleave_host_enter(uint32_t entry);
void __real_cleave_host_steer(uint32_t enclave, uint32_t site, uint64_t value);
void __real_cleave_host_send(uint32_t enclave, uint32_t site, uint64_t value);
void cleave_host_send_bytes(uint32_t enclave, uint32_t site, const void *bytes, size_t n);
void cleave_host_leave(void);
void cleave_host_sync(void);
void cleave_host_drain(void);

void __wrap_cleave_host_enter(uint32_t entry) {
  fprintf(stderr, "enter 0 0 %u\n", entry);
  __real_cleave_host_enter(entry);
}

void __wrap_cleave_host_steer(uint32_t enclave, uint32_t site, uint64_t value) {
  fprintf(stderr, "steer %u %u %lu\n", enclave, site, value);
  __real_cleave_host_steer(enclave, site, value);
}

void __wrap_cleave_host_send(uint32_t enclave, uint32_t site, uint64_t value) {
  fprintf(stderr, "send %u %u %lu\n", enclave, site, value);
  __real_cleave_host_send(enclave, site, value);
}

static void run_script(void) {
  static const char zeros[64];
  char command[16];
  uint32_t enclave, site;
  uint64_t value;
  while (scanf("%15s %u %u %lu", command, &enclave, &site, &value) == 4) {
    if (strcmp(command, "enter") == 0)
      __real_cleave_host_enter((uint32_t)value);
    else if (strcmp(command, "leave") == 0)
      cleave_host_leave();
    else if (strcmp(command, "bytes") == 0)
      cleave_host_send_bytes(enclave, site, zeros, value % sizeof zeros);
    else if (strcmp(command, "drain") == 0)
      cleave_host_drain();
    else if (strcmp(command, "echo") == 0)
      dprintf(1, "echo\n");
    else if (strcmp(command, "deadline") == 0)
      ualarm((useconds_t)value * 1000, 0);
    else
      __real_cleave_host_send(enclave, site, value);
    cleave_host_sync();
  }
  cleave_host_drain();
}

__attribute__((constructor)) static void take_over(void) {
  if (strcmp(getenv("MOCK"), "replay") != 0)
    return;
  /* Maps the lanes that a script will use, so that the parent has them too. */
  for (int i = 0; i < LANES; i++)
    __real_cleave_host_enter(0);
  for (int i = 0; i < LANES; i++)
    cleave_host_leave();
  if (fork() == 0) {
    run_script();
    _exit(0);
  }
  int status;
  dprintf(1, "started\n");
  wait(&status);
  dprintf(1, "%d\n", WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
  pause();
}
