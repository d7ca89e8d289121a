/* What Java asks about its machine as it starts. The answers are the enclave's own, so the host is
 * not asked, and no file is opened. */
#define _GNU_SOURCE
#include "guest.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_DESCRIPTORS = 1 << 20 };

typeof(sysconf) __real_sysconf;

long __wrap_sysconf(int name) {
  switch (name) {
  case _SC_PHYS_PAGES:
    return (long)(cleave_enclave_heap_size() / PAGE);
  case _SC_NPROCESSORS_ONLN:
    return (long)cleave_enclave_executors();
  default:
    return __real_sysconf(name);
  }
}

/* Java raises its limit on descriptors, which the host's JVM has done already. */
int __wrap_getrlimit(int resource, struct rlimit *limit) {
  limit->rlim_cur = limit->rlim_max = MOST_DESCRIPTORS;
  return 0;
}

int __wrap_setrlimit(int resource, const struct rlimit *limit) { return 0; }

int __wrap_uname(struct utsname *name) {
  *name = (struct utsname){.sysname = "Linux", .release = "5.9", .machine = "x86_64"};
  return 0;
}

/* Java then calls the user "?". */
uid_t __wrap_getuid(void) { return (uid_t)-1; }

int __wrap_getpwuid_r(uid_t id, struct passwd *user, char *room, size_t size,
                      struct passwd **found) {
  *found = NULL;
  return 0;
}

/* An enclave cannot ask how much room a disk has, and libraries refuse to write if told of none. */
int __wrap_statvfs(const char *path, struct statvfs *disk) {
  const fsblkcnt_t blocks = ((fsblkcnt_t)1 << 50) / PAGE;
  *disk = (struct statvfs){.f_bsize = PAGE, .f_frsize = PAGE, .f_namemax = NAME_MAX};
  disk->f_blocks = disk->f_bfree = disk->f_bavail = blocks;
  return stat(path, &(struct stat){0});
}

/* The JDK signals a thread to end its call on a channel that is closed. Here that call runs on. */
int pthread_kill(pthread_t thread, int signal) { return 0; }

typeof(fcntl) __real_fcntl;

/* Java asks whether the standard streams append, even if it never uses them. */
int __wrap_fcntl(int descriptor, int command, long argument) {
  bool is_stream = 0 <= descriptor && descriptor <= STDERR_FILENO;
  return is_stream && command == F_GETFL ? O_RDWR : __real_fcntl(descriptor, command, argument);
}

/* The host's JVM has the process's signals. */
int __wrap_sigaction(int signal, const struct sigaction *new, struct sigaction *old) {
  if (old)
    *old = (struct sigaction){.sa_handler = SIG_DFL};
  return 0;
}

/* The JDK would find these out with sockets, and with files in /proc. */
int __wrap_IPv4_supported(void) { return true; }
int __wrap_IPv6_supported(void) { return false; }
int __wrap_reuseport_supported(int has_ipv6) { return true; }

static bool is_random(const char *path) {
  return strcmp(path, "/dev/random") == 0 || strcmp(path, "/dev/urandom") == 0;
}

typeof(realpath) __real_realpath;

char *__wrap_realpath(const char *path, char *resolved) {
  return is_random(path) && resolved ? strcpy(resolved, path) : __real_realpath(path, resolved);
}

typeof(access) __real_access;

/* If Java cannot see the random devices, it seeds itself from the host's clock instead. */
int __wrap_access(const char *path, int mode) {
  return is_random(path) && (mode & ~R_OK) == 0 ? 0 : __real_access(path, mode);
}

typeof(exit) __real_exit;

/* The status would be data that leaves, so only a whole program may. */
static bool may_exit;

void cleave_java_allow_exit(void) { may_exit = true; }

void __wrap_exit(int status) {
  if (!may_exit)
    abort();
  cleave_flush_guest();
  __real_exit(status);
}
