// Separates the emitted slices into one module for each partition.
#pragma once

#include "split/Slices.h"

namespace cleave {

/// Leaves the host's part in `module`, and returns the enclaves'. This invalidates the slices.
std::vector<std::unique_ptr<Module>> separate(const Slices &slices, Module &module,
                                              Diagnostics &diagnostics);

} // namespace cleave
