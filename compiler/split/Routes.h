// Which branches a slice has to keep.
//
// A branch is kept if its sides lead to different parts of the slice: the weak control closure of
// Danicic and others. It is also kept if skipping it would let the partition pass a test that ends
// the program or loops for ever, unless the host could steer round that test anyway.
#pragma once

#include "split/Slices.h"

namespace cleave {

/// Brings `slice.routes` up to date, or else returns branches and calls that have to run first.
std::vector<const Instruction *> findRoutes(const Slices &slices, Slice &slice);

/// Whether the function may fail to return, whatever the host does to make it.
bool isBarrier(const Slices &slices, const Slice &slice);

/// Whether a released or classified value may decide that the call throws.
bool isThrowVouched(const Slices &slices, const Instance &instance, const Instruction &call);

} // namespace cleave
