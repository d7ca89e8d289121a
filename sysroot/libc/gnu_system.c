/* Functions of the system that glibc's headers name and musl lacks. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/random.h>
#include <sys/socket.h>

int fcntl64(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  long argument = va_arg(rest, long);
  va_end(rest);
  return fcntl(descriptor, command, argument);
}

/* glibc's takes options after operands too. POSIX's is musl's own, renamed. */
int getopt(int count, char *const arguments[], const char *letters) {
  return getopt_long(count, arguments, letters, NULL, NULL);
}

void arc4random_buf(void *to, size_t size) { getrandom(to, size, 0); }

uint32_t arc4random(void) {
  uint32_t number;
  arc4random_buf(&number, sizeof number);
  return number;
}

/* No message in an enclave has control data. */
struct cmsghdr *__cmsg_nxthdr(struct msghdr *message, struct cmsghdr *header) { return NULL; }

/* `signal`, under strict standards. */
sighandler_t __sysv_signal(int number, sighandler_t handler) {
  struct sigaction old, new = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER};
  return sigaction(number, &new, &old) == 0 ? old.sa_handler : SIG_ERR;
}
