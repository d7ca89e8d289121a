// Compares two pointers into one object by their offsets. So a loop over a secret array is no
// secret branch if its length is public, although C++ and Rust step through it with a pointer.
#pragma once

#include "support/Llvm.h"

namespace cleave {

void compareOffsets(Function &function);

} // namespace cleave
