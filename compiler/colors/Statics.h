// The globals that C++ and Rust keep, beyond those that the plugin colors.
#pragma once

#include "support/Diagnostics.h"

namespace cleave {

/// Colors each Rust static whose type mentions a `Secret`, and the guard of each colored C++
/// static.
void colorStatics(Module &module, Diagnostics &diagnostics);

/// The color that `colorStatics` gave; empty if none.
StringRef impliedColor(const GlobalVariable &global);

/// The host could run an exit handler early, or twice. So the destructor of a colored global is put
/// under a secret branch that is never taken: it is refused unless leaving it out would not show.
void dropExitDestructors(Module &module, Diagnostics &diagnostics);

/// Marks Rust's `main`, so that it can be started only once.
void findRustMain(Module &module);

} // namespace cleave
