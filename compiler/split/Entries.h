// The two ends of an entry: the host's wrapper, and the enclave's gate.
#pragma once

#include "split/Emitter.h"

namespace cleave {

/// Builds the function through which the host starts an enclave's entries, when they are open.
Function &buildGate(Emitter &emitter, Color enclave);

/// Makes each entry that uses secrets begin an activation and run the host's slice in it.
void wrapEntries(Emitter &emitter);

/// Gives `function` an empty body, and leaves `builder` in it.
void clearBody(Function &function, IRBuilder<> &builder);

} // namespace cleave
