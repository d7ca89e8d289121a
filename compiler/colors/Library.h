// The pure parts of the C and C++ libraries: those that run wherever their arguments are.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// What an operation does with one operand. The letters spell the table of functions.
enum class Access : char {
  Value = 'v',    ///< Uses the value and not what it may point to.
  Write = 'w',    ///< Writes through it, and may read.
  Read = 'r',     ///< Reads through it, to an extent that only the operation knows.
  String = 's',   ///< Reads up to a null byte.
  Bytes = 'b',    ///< Reads as many bytes as the `Length` operand says.
  Prefix = 'p',   ///< Reads up to a null byte, or as many as the `Length` operand says.
  Length = 'n',   ///< A value that gives the extent of another operand.
  Callback = 'c', ///< Calls it, with pointers to the other operands' memory.
};

constexpr bool readsThrough(Access access) {
  return access == Access::Read || access == Access::String || access == Access::Bytes ||
         access == Access::Prefix;
}

struct LibraryFunction {
  enum Trait : uint8_t {
    Allocates = 1,
    SetsErrno = 2,
    /// Its result, or an end pointer that it stores, points into its first operand.
    PointsIntoFirst = 4,
    /// It copies the bytes that it reads, whole, to its first operand.
    Copies = 8,
    /// It works on a lock, and may wait for another thread.
    Locks = 16,
    /// It is a function of a `--color` library, and so runs only in that enclave.
    Colored = 32,
    /// Only an enclave's runtime has it, and it may have the host do I/O.
    OnlyInside = 64,
    /// It works on the thread's exception, so it runs under whatever branch it is called under.
    OfExceptions = 128,
  };

  /// An `Access` letter for each operand; the last one also serves any further operands.
  StringRef operands;
  uint8_t traits = 0;

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// The pure function that `function` declares, if it is one.
const LibraryFunction *libraryFunction(const Function &function);

/// The same for a call, which may be of `syscall` for a futex.
const LibraryFunction *libraryFunction(const CallBase &call);

/// Whether it is the C++ library's description of a type, or the virtual table of an exception.
bool isStandardConstant(const GlobalVariable &global);

/// Whether the function would be pure but for state of its own, as `strtok` is.
bool hasHiddenState(StringRef name);

/// Whether a call ends the program abnormally, as `abort` and a failed assertion do.
bool isAbort(const Instruction &instruction);
bool isFailedAssertion(const Instruction &instruction);

/// Whether a call ends or copies the process without running exit handlers.
bool leavesProcess(const Instruction &instruction);

/// Whether a call is of `setjmp`, in any of its spellings.
bool isJumpPoint(const Instruction &instruction);

/// Whether `value` is the address of `errno`.
bool isErrnoAddress(const Value &value);

} // namespace cleave
