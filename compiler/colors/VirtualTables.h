// Tells which function a virtual call finds in a table, so that it is checked against no other.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Clang names the class at each virtual call by a type test. This moves the name to the load of
/// the function's address, and removes the test.
void readTypeTests(Module &module);

/// What `load` may find in `table`, if that is a virtual table and the load is of one slot.
std::optional<SmallVector<const Constant *>> slotsIn(const GlobalVariable &table,
                                                     const LoadInst &load);

} // namespace cleave
