// Closes the slices over data and control dependence, across calls and partitions.
#pragma once

#include "split/Slices.h"

namespace cleave {

class Slicer {
public:
  /// Starts each slice from its partition's effects.
  explicit Slicer(Slices &slices);

  void close();
  /// Both partitions must reach `instruction`, since something crosses there.
  Site meetAt(const Instance &instance, const Instruction &instruction, Color first, Color second);

private:
  void addEffects(const Instance &instance);
  bool addHandovers();
  void findBarriers();

  void use(Slice &slice);
  void makeLive(Slice &slice);
  void keep(Slice &slice, BlockId block);
  void run(Slice &slice, const Instruction &instruction);
  void need(Slice &slice, const Value &value, bool isOperand = false);
  void transfer(Slice &slice, const Value &value, Transfer::Kind kind, Color source);
  void pass(Slice &slice, unsigned parameter);
  void needResult(Slice &slice);
  void needThrow(Slice &slice);
  void needThrew(Slice &slice, const Instruction &threw);
  bool addThrowsFromHost();

  void needOperands(Slice &slice, const Instruction &instruction);
  void needBytes(Slice &slice, const Instruction &instruction);
  void runCallees(Slice &slice, const Instruction &instruction);
  void passAt(Slice &caller, const Instruction &call, const Slice &callee, unsigned parameter);

  Slices &slices;
  /// Instructions that run, but whose operands have not been followed yet.
  SmallVector<std::pair<Slice *, const Instruction *>> pending;
  /// The uses of `cleave.threw` in enclaves that have not been given a source.
  SmallVector<std::pair<Slice *, const Instruction *>> undecided;
  /// Slices whose routes are out of date.
  SetVector<Slice *> changed;
  bool errnoIsSecret = false;
};

} // namespace cleave
