/* Passes the deadline on as it is, so that a lock needs no clock. */
#include "pthread_impl.h"

enum { WAIT_UNTIL = 9 };

int __timedwait(volatile int *word, int value, clockid_t clock, const struct timespec *deadline,
                int is_private) {
  int operation = WAIT_UNTIL | (clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
  long result = __syscall(SYS_futex, word, operation, value, deadline);
  return result == -ETIMEDOUT || result == -EINVAL ? (int)-result : 0;
}

weak_alias(__timedwait, __timedwait_cp);
