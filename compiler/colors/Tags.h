// Makes plain how Rust tests the tag of an `Option` or a `Result` that it has just made, so that
// the test can join the branch that chose the tag. Otherwise the tag has the label of the pointer
// that it is kept in.
#pragma once

#include "support/Llvm.h"

namespace cleave {

void exposeTags(Function &function);

} // namespace cleave
