// Which values stay free although the host may end the loop or recursion that carries them.
#pragma once

#include "check/Shape.h"

namespace cleave {

/// Whether, on every round, a test that `isFree` keeps `phi` from running as far as the host likes.
bool isBoundedCounter(const PHINode &phi, const Shape &shape,
                      function_ref<bool(const Value &)> isFree);

/// The host's branch that ends the recursion at `call`, unless a free test of a parameter can.
const Instruction *hostLimitOf(const CallBase &call, const Shape &shape,
                               function_ref<bool(const Value &)> isFree);

/// Whether the value is computed from a parameter, and is not simply that parameter.
bool isSteppedParameter(const Value &value);

} // namespace cleave
