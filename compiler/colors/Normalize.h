// Brings a front end's unoptimised code into the one form that is checked and split. Nothing here
// depends on the user's -O, so neither does any verdict.
#pragma once

#include "support/Diagnostics.h"

namespace cleave {

/// Afterwards a local whose address is never taken is an SSA value, unless it is colored.
void normalize(Module &module, Diagnostics &diagnostics);

/// Inlines closures, and the small functions of libraries, in C++ and Rust.
void inlineSmallFunctions(Module &module);

/// Whether the source casts an integer to a pointer here, which makes a host pointer.
bool makesHostPointer(const Instruction &instruction);

/// Removes what only informs the optimiser: lifetimes, and unless it `keepsFacts`, assumptions.
void removeHints(Function &function, bool keepsFacts = false);

/// Removes the internal functions and globals that nothing uses.
void removeUnused(Module &module);

/// Passes and returns small structs as values, so that holding one does not take its address.
void passStructsAsValues(Module &module);

/// Rewrites control flow that locals in memory still allow to be rewritten simply: computed gotos
/// become switches, `&&` and `||` in loop conditions become branches, and returns merge.
void simplifyControlFlow(Function &function);

/// Afterwards a conditional terminator is alone in its block, which has one predecessor; each of
/// its successors has no other predecessor; and a value leaves a loop only through a phi.
void isolateBranches(Function &function);

/// The function that is run when `declaration`, a pure or a colored library function, is called by
/// pointer.
const Function *thunkFor(const Function &declaration);

/// The address that stands for `function`: its own, unless it is a thunk.
Function &addressOf(const Function &function);

} // namespace cleave
