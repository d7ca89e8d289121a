// Sorts instructions into the few kinds that the checker and the splitter tell apart.
#pragma once

#include "colors/Library.h"

namespace cleave {

enum class Kind : uint8_t {
  Compute,      ///< Its result depends on its operands alone.
  Local,        ///< A stack object, or a partition's own copy of a global.
  Memory,       ///< A load, a store, a pure library call or assembly: it runs where its data is.
  StartVarargs, ///< Stores the variable arguments in a `va_list`.
  ReadErrno,
  WriteErrno,
  StackMark, ///< Saves or restores the stack pointer round a variable-length array.
  Call,      ///< Of a function of the program, or through a pointer.
  External,  ///< Only the host can do it.
  Abort,
  Classify,
  Declassify,
  CopyIn,
  CopyOut,
  Random,
  Field,  ///< The address of a colored field, from that of its struct.
  Mirror, ///< Makes an enclave's twins follow what the host does to their structs.
  Place,  ///< The same pointer, whose object has a color.
  Threw,  ///< Whether the call before it threw.
  Resume, ///< Leaves the function with an exception.
  Branch, ///< A terminator with a condition.
  Jump,   ///< Any other terminator but a return.
  Return,
};

struct Operand {
  const Value *value;
  Access access;
};

struct Operation {
  Kind kind = Kind::Compute;
  /// For a call, its arguments; the callee is not among them.
  SmallVector<Operand, 3> operands;
  const LibraryFunction *library = nullptr;
  /// On the host it may order this thread with others: atomics, assembly, external calls.
  bool synchronizes = false;

  [[nodiscard]] bool has(LibraryFunction::Trait trait) const {
    return library && library->has(trait);
  }
  [[nodiscard]] const Value *operand(Access access) const;
  [[nodiscard]] bool writes() const { return operand(Access::Write) != nullptr; }
};

Operation describe(const Instruction &instruction);

/// Whether it is an atomic or a lock call. In an enclave, these order the host's memory too.
bool ordersThreads(const Instruction &instruction, const Operation &operation);

/// Whether a value of this type is or contains a pointer.
bool holdsPointer(const Type &type);

} // namespace cleave
