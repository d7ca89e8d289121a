// Explains labels, as the notes of a diagnostic.
#pragma once

#include "check/Program.h"

namespace cleave {

/// Each method appends the steps from a cause to the value or place that it is given.
class Trace {
public:
  explicit Trace(const Program &program) : program(program) {}

  Trace &secret(const Instance &instance, const Value &value);
  Trace &hosts(const Instance &instance, const Value &value);
  Trace &branchOver(const Instance &instance, const Instruction &instruction);
  /// Why an exception is an enclave's, and how it comes out of a call.
  Trace &thrown(const Thrown &exception);
  Trace &thrown(const Instance &instance, const CallBase &call);
  /// The first places that use a wrongly formed value.
  Trace &uses(const Instruction &value);
  Trace &note(const Value &at, const Twine &message);

  std::vector<Note> notes;
  /// The local that a host value came from, if it is the host's only for want of a color.
  const AllocaInst *uncoloredLocal = nullptr;

private:
  bool isNew(const Instance &instance, const Value &value);
  void secretInstruction(const Instance &instance, const Instruction &instruction);
  void demanded(const Instance &instance, unsigned slot);
  void passed(const Instance &instance, unsigned slot, bool isSecret);
  void returned(const Instance &instance, const Instruction &call, bool isSecret);

  const Program &program;
  DenseSet<std::pair<const Instance *, const Value *>> visited;
};

} // namespace cleave
