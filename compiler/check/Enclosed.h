// Finds the library functions that can run wholly in one enclave.
//
// Such a function is run there when it is given an enclave's memory, as if under a secret branch.
// So the host has no part in its loops and checks, and a panic in it stops the enclave.
#pragma once

#include "colors/Colors.h"

namespace cleave {

DenseSet<const Function *> findEnclosed(const Module &module, const Colors &colors);

} // namespace cleave
