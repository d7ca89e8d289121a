// Fits Rust's `std`, which was compiled for Linux, to an enclave that is not sliced.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Any panic's message may hold a secret, so each panic and fatal error becomes an `abort`. The
/// system calls that `std` can do without fail. So the enclave needs permission neither for those,
/// nor for printing messages and backtraces.
void adaptRustStd(Module &module);

} // namespace cleave
