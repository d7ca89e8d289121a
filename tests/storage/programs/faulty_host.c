/* `faulty_host STEP ERRNO COMMAND...` runs a command, and comes between the kernel and each call by
 * which its processes write, grow or sync a file. It fails call number STEP and all later ones with
 * ERRNO. If that is 0, it kills the caller there instead. It prints a line for each call. */
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int intercept(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_pwrite64, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_msync, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_fallocate, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
  };
  struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                      &program);
}

int main(int count, char **words) {
  const int last = atoi(words[1]), error = atoi(words[2]), calls = intercept();
  const pid_t child = fork();
  if (!child)
    return execv(words[3], words + 3);
  struct pollfd events[] = {{calls, POLLIN}, {(int)syscall(SYS_pidfd_open, child, 0), POLLIN}};
  for (int step = 0; poll(events, 2, -1) > 0 && !events[1].revents; step++) {
    struct seccomp_notif call = {0};
    if (ioctl(calls, SECCOMP_IOCTL_NOTIF_RECV, &call))
      return 2;
    printf("host: %s\n", call.data.nr == SYS_msync ? "sync" : "write");
    fflush(stdout);
    struct seccomp_notif_resp answer = {.id = call.id, .error = step < last ? 0 : -error};
    answer.flags = step < last ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0;
    if (step >= last && !error)
      kill((pid_t)call.pid, SIGKILL);
    else
      ioctl(calls, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return waitpid(child, NULL, 0) != child;
}
