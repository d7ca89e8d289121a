// The exception that keeps a loop's counter free although the host may end the loop.
#pragma once

#include "check/Shape.h"

namespace cleave {

/// Whether, on every round, a test that `isFree` keeps `phi` from running as far as the host likes.
bool isBoundedCounter(const PHINode &phi, const Shape &shape,
                      function_ref<bool(const Value &)> isFree);

} // namespace cleave
