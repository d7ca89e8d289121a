// The `syscall` of the library's futures and atomic waits, which only ever make one call.
#include <cstdlib>
#include <sys/syscall.h>

extern "C" {

static_assert(SYS_futex == 202);
long __cleave_syscall_202(long, long, long, long, long, long);
long __syscall_ret(long result);

long __cleave_cxx_futex(long number, long word, long operation, long value, long deadline) {
  if (number != SYS_futex)
    std::abort();
  constexpr long any_waiter = 0xffffffff;
  return __syscall_ret(__cleave_syscall_202(word, operation, value, deadline, 0, any_waiter));
}
}
