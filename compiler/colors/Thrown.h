// The types of C++ exceptions: what a call throws, and which handlers catch it.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// The symbol of a type's `std::type_info`.
using ThrownType = StringRef;

/// What a `--color` library or a bare `throw;` may throw.
constexpr StringLiteral anyType = "*";

/// What the call throws itself: it is `throw`, or a standard function that does no more than that.
/// Empty for any other call.
ThrownType typeThrownBy(const CallBase &call);
bool isRethrow(const CallBase &call);
inline bool throwsItself(const CallBase &call) {
  return !typeThrownBy(call).empty() || isRethrow(call);
}

/// Whether a landing pad's clause may catch the type, and whether it is sure to.
bool mayCatch(const Value &clause, ThrownType type, const Module &module);
bool isSureToCatch(const Value &clause, ThrownType type, const Module &module);

/// All that could be thrown within each function, if it ran in an enclave.
class Throwers {
public:
  explicit Throwers(const Module &module);

  [[nodiscard]] std::set<ThrownType> within(const CallBase &call) const;

private:
  DenseMap<const Function *, std::set<ThrownType>> byFunction;
  /// For calls through pointers.
  DenseMap<const FunctionType *, std::set<ThrownType>> byType;
};

} // namespace cleave
