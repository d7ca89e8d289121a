/* Functions that musl builds from several system calls, for the sake of other processes and of
 * signals to its own threads. Each here makes one, so that a link names just that one. */
#define _GNU_SOURCE
#include <grp.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pthread_impl.h"

void _Exit(int status) {
  __syscall(SYS_exit_group, status);
  abort();
}

/* The host takes thread 0 for the caller's own. */
int raise(int signal) { return (int)syscall(SYS_tkill, 0, signal); }

int setgroups(size_t count, const gid_t groups[]) {
  return (int)syscall(SYS_setgroups, count, groups);
}

int setrlimit(int resource, const struct rlimit *limit) {
  return (int)syscall(SYS_prlimit64, 0, resource, limit, 0);
}

#undef setrlimit64
weak_alias(setrlimit, setrlimit64);

int faccessat(int folder, const char *path, int mode, int flags) {
  return (int)syscall(SYS_faccessat2, folder, path, mode, flags);
}

int __clone(int (*start)(void *), void *stack, int flags, void *argument, ...) {
  return (int)__syscall(SYS_fork);
}

int posix_spawn(pid_t *restrict child, const char *restrict path,
                const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *restrict attributes, char *const arguments[restrict],
                char *const environment[restrict]) {
  return (int)-__syscall(SYS_fork);
}

/* musl blocks signals round its own critical sections. A handler runs on another fiber, and so
 * only where this one waits. */
void __block_all_sigs(void *saved) {}
void __block_app_sigs(void *saved) {}
void __restore_sigs(void *saved) {}
