/* The holder is another fiber, which runs only if this one gives way. */
#include "pthread_impl.h"

int pthread_spin_lock(pthread_spinlock_t *lock) {
  while (a_cas(lock, 0, EBUSY))
    __syscall(SYS_sched_yield);
  return 0;
}
