// Files compiled with `--color`. Their globals have that color. Their functions run only in that
// enclave, as they were written and on its own C library, so they are neither checked nor sliced.
#pragma once

#include "support/Diagnostics.h"

namespace cleave {

/// If the file was compiled with `--color`, tags what it defines. Call it before linking.
void tagLibrary(Module &unit);

/// Leaves the tag only on the functions that run as written, and removes those that nothing uses.
/// `main`, and functions that lead to a classify, a release or a color, are checked as usual.
void settleLibraries(Module &module, ArrayRef<GlobalValue *> exported);

/// Empty unless the function or variable has such a tag.
StringRef libraryColor(const GlobalValue &symbol);

inline bool isLibrary(const Function &function) { return !libraryColor(function).empty(); }

} // namespace cleave
