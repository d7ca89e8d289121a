// What the C++ library expects of glibc's threads. Every image with that library loads this file.
#include <cxxabi.h>
#include <pthread.h>
#include <sched.h>

extern "C" {

/// Reference counts are atomic unless this is set.
char __libc_single_threaded = 0;

int __pthread_key_create(pthread_key_t *, void (*)(void *));

/// GCC's archives refer to these weakly, which takes nothing out of libc.a. The image builder loads
/// this table so that they are found; the linker then drops it, and those that nothing else uses.
extern const void *const __cleave_cxx_threads[] = {
    (void *)__pthread_key_create,  (void *)pthread_cond_broadcast, (void *)pthread_cond_destroy,
    (void *)pthread_cond_signal,   (void *)pthread_cond_wait,      (void *)pthread_create,
    (void *)pthread_detach,        (void *)pthread_getspecific,    (void *)pthread_join,
    (void *)pthread_key_create,    (void *)pthread_key_delete,     (void *)pthread_mutex_lock,
    (void *)pthread_mutex_unlock,  (void *)pthread_rwlock_rdlock,  (void *)pthread_rwlock_unlock,
    (void *)pthread_rwlock_wrlock, (void *)pthread_setspecific,    (void *)sched_yield,
};

/// An exception cannot pass through musl's, which is weak, and `std::call_once` lets one.
int pthread_once(pthread_once_t *once, void (*initialise)()) {
  // A guard uses only its first two bytes.
  auto *guard = reinterpret_cast<abi::__guard *>(once);
  if (abi::__cxa_guard_acquire(guard)) {
    struct Attempt {
      abi::__guard *guard;
      bool is_done = false;
      ~Attempt() { is_done ? abi::__cxa_guard_release(guard) : abi::__cxa_guard_abort(guard); }
    } attempt{guard};
    initialise();
    attempt.is_done = true;
  }
  return 0;
}
}
