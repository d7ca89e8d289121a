// libstdc++ would print why it ends the program, but an exception's text may hold a secret.
#include <cstdlib>
#include <cxxabi.h>
#include <exception>

void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }

/// Some libraries bring their own.
[[gnu::weak]] void __cxxabiv1::__cxa_pure_virtual() { std::abort(); }

void __cxxabiv1::__cxa_deleted_virtual() { std::abort(); }

void std::__glibcxx_assert_fail(const char *, int, const char *, const char *) noexcept {
  std::abort();
}
