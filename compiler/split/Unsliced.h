// Code that runs in an enclave as it was written: a `--color` library, or a whole program.
#pragma once

#include "support/Llvm.h"

#include <llvm/Support/JSON.h>

namespace cleave {

/// Lets other threads run where the function may spin, if `sharesEnclave`, and names the system
/// calls that it makes by number.
void adaptUnsliced(Function &function, bool sharesEnclave);

/// Only the second of those.
void nameSystemCalls(Function &function);

/// Turns `cpuid`, which an enclave cannot run, into a call of the runtime.
void redirectCpuid(Module &enclave);

/// Makes the module the one enclave of a `--whole` program.
void makeWhole(Module &module, ArrayRef<GlobalValue *> exported);

/// Adds to an enclave's plan what its module needs of the C library beyond the pure functions.
void describeNeeds(const Module &enclave, json::Object &plan);

} // namespace cleave
