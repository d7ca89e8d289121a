// Libraries keep a little state in globals that is no part of what a program computes: caches of
// the processor's features, the keys of hash tables, and counts of panics. Each partition has its
// own.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// Afterwards a cache of features is read by a pure function that fills it first, so every
/// partition gets the same free answer. The other globals are reached through `@cleave.own`.
void giveOwnCopies(Module &module);

/// Whether an enclave that names the global or function gets a copy of it.
bool hasOwnCopies(const GlobalValue &symbol);
/// Whether the call reads or fills a cache of features.
bool readsFeatures(const CallBase &call);

/// Whether the instruction is the `@cleave.own` of one of Rust's counts of panics. An enclave keeps
/// none: it knows which of its code runs for a panic.
bool isPanicCount(const Instruction &instruction);
/// Marks the calls between a landing pad and the place where the panic is caught.
void markPanicking(Function &function);
bool isMarkedPanicking(const Instruction &call);
/// The functions that lead to a count of panics.
DenseSet<const Function *> findPanicCounters(const Module &module);

} // namespace cleave
