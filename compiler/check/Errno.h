// Which functions depend on the `errno` that their caller left.
#pragma once

#include "support/Llvm.h"

namespace cleave {

DenseSet<const Function *> findErrnoReaders(const Module &module);

} // namespace cleave
