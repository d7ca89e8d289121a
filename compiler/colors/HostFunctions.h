// The part of Rust's standard library that does I/O is in the module, where C's is only declared.
// It is treated alike: as the host's, and not looked into.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Marks each function of `std` that leads to a call of the host's, and to no code of the user's.
void findHostFunctions(Module &module);

bool isHostFunction(const Function &function);

/// Whether the call draws the keys of Rust's hash tables. An enclave draws its own.
bool drawsHashKeys(const Instruction &call);

} // namespace cleave
