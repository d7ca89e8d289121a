// Gathers all that one enclave runs into a module of its own.
#pragma once

#include "split/Emitter.h"

namespace cleave {

std::unique_ptr<Module> extractEnclave(Emitter &emitter, Color enclave, Diagnostics &diagnostics);

} // namespace cleave
