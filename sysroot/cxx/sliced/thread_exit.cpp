// The destructors of thread-local objects. libstdc++ would also register an exit handler for them.
#include <cstdlib>
#include <cxxabi.h>
#include <pthread.h>

namespace {

struct Pending {
  void (*destroy)(void *);
  void *object;
  Pending *earlier;
};

void run_all(void *latest) {
  for (auto *next = static_cast<Pending *>(latest); next;) {
    const Pending pending = *next;
    delete next;
    pending.destroy(pending.object);
    next = pending.earlier;
  }
}

pthread_key_t new_key() {
  pthread_key_t key;
  if (pthread_key_create(&key, run_all) != 0)
    std::abort();
  return key;
}

} // namespace

int __cxxabiv1::__cxa_thread_atexit(void (*destroy)(void *), void *object, void *) noexcept {
  static const pthread_key_t key = new_key();
  auto *earlier = static_cast<Pending *>(pthread_getspecific(key));
  return pthread_setspecific(key, new Pending{destroy, object, earlier});
}
