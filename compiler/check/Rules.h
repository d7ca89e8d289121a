// Refuses what the color language forbids, and what cannot be partitioned faithfully.
#pragma once

#include "check/Program.h"

namespace cleave {

void checkRules(const Program &program, Diagnostics &diagnostics);

/// Reports an error at the instruction; or, if that is a library's, at the user's calls of it.
void refuseAt(const Program &program, const Instance &instance, const Instruction &at,
              Diagnostic diagnostic, Diagnostics &diagnostics);

/// Refuses to put host bytes where the enclave keeps a pointer. `length` bounds how many there are.
void checkHoldsNoPointer(const Program &program, const Instance &instance, const Instruction &copy,
                         const Value &length, Diagnostics &diagnostics);

/// Warns of a release whose guard was released, but then kept in host memory.
void checkGuardsStayInside(const Program &program, Diagnostics &diagnostics);

/// A branch that decides whether an instruction runs, in its own function or in a caller.
struct Guard {
  const Instance *instance;
  const Instruction *branch;
};
std::vector<Guard> guardsOf(const Instance &instance, const Instruction &instruction);

/// The enclave whose secret the instruction releases, as a value or as bytes.
Color releasedBy(const Instance &instance, const Instruction &instruction);

} // namespace cleave
