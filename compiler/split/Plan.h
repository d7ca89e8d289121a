// plan.json, as docs/interfaces.md describes it.
#pragma once

#include "split/Slices.h"

#include <llvm/Support/JSON.h>

namespace cleave {

json::Array describeDiagnostics(const Diagnostics &diagnostics);

/// Each enclave's entries, inputs and releases: what there is to audit.
json::Array describeEnclaves(const Slices &slices);

} // namespace cleave
