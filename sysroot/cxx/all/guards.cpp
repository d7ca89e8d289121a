// The locks of static locals. Whoever holds one is another fiber, so a waiter gives way to it.
#include <atomic>
#include <cxxabi.h>

extern "C" void cleave_enclave_yield();

namespace {

/// Compiled code reads the first byte of a guard itself. The second is ours.
std::atomic_ref<char> is_initialised(__cxxabiv1::__guard *guard) {
  return std::atomic_ref(reinterpret_cast<char *>(guard)[0]);
}

std::atomic_ref<char> is_taken(__cxxabiv1::__guard *guard) {
  return std::atomic_ref(reinterpret_cast<char *>(guard)[1]);
}

} // namespace

int __cxxabiv1::__cxa_guard_acquire(__guard *guard) {
  while (!is_initialised(guard)) {
    if (!is_taken(guard).exchange(true))
      return 1;
    cleave_enclave_yield();
  }
  return 0;
}

void __cxxabiv1::__cxa_guard_release(__guard *guard) noexcept { is_initialised(guard) = true; }

void __cxxabiv1::__cxa_guard_abort(__guard *guard) noexcept { is_taken(guard) = false; }
