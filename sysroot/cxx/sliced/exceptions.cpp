// The memory of exceptions. libstdc++ keeps a reserve for a full heap, which a constructor sets up.
#include <cstdlib>
#include <cxxabi.h>

namespace {

/// The size of the header that the ABI puts before what is thrown. A dependent exception is only a
/// header, and a smaller one.
constexpr size_t header_size = 128;

char *zeroed(size_t size) {
  void *block = std::calloc(1, size);
  if (!block)
    std::abort();
  return static_cast<char *>(block);
}

} // namespace

void *__cxxabiv1::__cxa_allocate_exception(size_t size) noexcept {
  return zeroed(header_size + size) + header_size;
}

void __cxxabiv1::__cxa_free_exception(void *thrown) noexcept {
  std::free(static_cast<char *>(thrown) - header_size);
}

auto __cxxabiv1::__cxa_allocate_dependent_exception() noexcept -> __cxa_dependent_exception * {
  return reinterpret_cast<__cxa_dependent_exception *>(zeroed(header_size));
}

void __cxxabiv1::__cxa_free_dependent_exception(__cxa_dependent_exception *header) noexcept {
  std::free(header);
}
