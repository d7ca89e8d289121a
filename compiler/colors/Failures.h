// Failures: Rust's panics, and what C++ throws when memory runs out or a limit is passed.
//
// A failure is a call of the host's, unless it depends on a secret or is given one. Then it stops
// the enclave instead, so that no message is made.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Marks the functions that do nothing but fail.
void findFailures(Module &module);

bool isFailure(const Function &function);
bool isFailure(const Instruction &call);

/// Moves the code that gathers a panic's message into a failure of its own. Otherwise the message
/// would be an object of the caller's, in which the host's values could meet secrets.
void outlineMessages(Function &function);

} // namespace cleave
