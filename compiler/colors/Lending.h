// Lends a copy of a small local to a function that only reads it.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Notes which parameters the function only reads, and keeps no pointer to. Callees come first.
void markOnlyRead(Function &function);

/// Says whether there was any such call.
bool lendCopies(Function &function);

} // namespace cleave
