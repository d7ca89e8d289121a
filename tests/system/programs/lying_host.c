// Preloaded into the host. It has the kernel skip the call whose number is in CALL, and return
// RESULT in its place; if POKE is set, it first stores that word OFFSET bytes into argument 2.
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <ucontext.h>

static long result, poke, offset;

static long setting(const char *name) { return getenv(name) ? strtol(getenv(name), NULL, 0) : 0; }

static void answer(int signal, siginfo_t *information, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (poke)
    memcpy((char *)registers[REG_RSI] + offset, &poke, sizeof poke);
  registers[REG_RAX] = result;
}

// The enclaves have started by now, so they do not get this filter.
__attribute__((constructor)) static void start_lying(void) {
  result = setting("RESULT"), poke = setting("POKE"), offset = setting("OFFSET");
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)setting("CALL"), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
    abort();
}
