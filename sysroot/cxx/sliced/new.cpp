// A full heap stops the enclave, so that no allocation is a branch. A library's own operators win.
#include <cstdlib>
#include <malloc.h>
#include <new>

using std::align_val_t, std::nothrow_t;

namespace {

void *required(void *block) {
  if (!block)
    std::abort();
  return block;
}

void *aligned(size_t size, align_val_t alignment) {
  return memalign(static_cast<size_t>(alignment), size);
}

} // namespace

#define REPLACEABLE [[gnu::weak]]

REPLACEABLE void *operator new(size_t size) { return required(std::malloc(size)); }
REPLACEABLE void *operator new(size_t size, align_val_t to) { return required(aligned(size, to)); }
REPLACEABLE void *operator new[](size_t size) { return operator new(size); }
REPLACEABLE void *operator new[](size_t size, align_val_t to) { return operator new(size, to); }

REPLACEABLE void *operator new(size_t size, const nothrow_t &) noexcept {
  return std::malloc(size);
}
REPLACEABLE void *operator new(size_t size, align_val_t to, const nothrow_t &) noexcept {
  return aligned(size, to);
}
REPLACEABLE void *operator new[](size_t size, const nothrow_t &tag) noexcept {
  return operator new(size, tag);
}
REPLACEABLE void *operator new[](size_t size, align_val_t to, const nothrow_t &tag) noexcept {
  return operator new(size, to, tag);
}

REPLACEABLE void operator delete(void *block) noexcept { std::free(block); }
REPLACEABLE void operator delete(void *block, align_val_t) noexcept { std::free(block); }
REPLACEABLE void operator delete[](void *block) noexcept { operator delete(block); }
REPLACEABLE void operator delete[](void *block, align_val_t to) noexcept {
  operator delete(block, to);
}

/// The forms that only add a size or a tag.
#define FORWARDING(name)                                                                           \
  REPLACEABLE void name(void *block, size_t) noexcept { name(block); }                             \
  REPLACEABLE void name(void *block, const nothrow_t &) noexcept { name(block); }                  \
  REPLACEABLE void name(void *block, size_t, align_val_t to) noexcept { name(block, to); }         \
  REPLACEABLE void name(void *block, align_val_t to, const nothrow_t &) noexcept {                 \
    name(block, to);                                                                               \
  }

FORWARDING(operator delete)
FORWARDING(operator delete[])
