// Makes exceptions and panics ordinary control flow while the program is checked and split:
//
//   invoke @f() to %next unwind %pad   <=>   call @f() ["cleave.unwinds"(HANDLING, CLAUSE...)]
//                                            br (call @cleave.threw()), %pad, %next
//   %e = landingpad CLAUSE...          <=>   %e = call @cleave.landed()
//   resume %e                          <=>   call @cleave.resume(%e); unreachable
//
// A call that has no landing pad is given one, and a function has at most one `cleave.resume`.
// Where a handler gives up, so that only clean-up lies ahead, there is a branch on
// `@cleave.escapes()`. That is true, except in an enclave in which nothing would catch the
// exception; its other side aborts.
#pragma once

#include "colors/Thrown.h"

namespace cleave {

/// What becomes of an exception that a call throws.
enum class Handling : uint8_t {
  /// It leaves the function, or ends the program.
  Cleanup,
  /// A handler may catch it, but none that the call could throw within an enclave.
  ByHost,
  Anywhere,
};

void lowerUnwinding(Function &function, const Throwers &throwers);
/// The reverse. A call that has been marked `nounwind` stays a call.
void raiseUnwinding(Function &function);

/// Whether the instruction is a call with a `cleave.threw` after it.
bool mayUnwind(const Instruction &call);
Handling handlingOf(const CallBase &call);
ArrayRef<Use> clausesOf(const CallBase &call);

const CallBase &callBefore(const Instruction &threw);
/// Null unless the call may unwind.
const Instruction *threwAfter(const Instruction &call);

/// The `cleave.threw` or `cleave.escapes` that decides a terminator, if one does.
const Instruction *unwindingTestOf(const Instruction &terminator);
inline const Instruction &branchOn(const Instruction &test) { return *test.user_back(); }

/// Gives a call a clean-up that is empty so far, and returns its `cleave.resume`.
Instruction &addCleanup(CallInst &call);

} // namespace cleave
