// Turns each slice into a function, in the module that the program came from.
#pragma once

#include "split/Channel.h"
#include "split/Twins.h"

#include <llvm/Transforms/Utils/ValueMapper.h>

namespace cleave {

class Emitter {
public:
  Emitter(const Slices &slices, Module &module);

  const Slices &slices;
  Module &module;
  Twins twins;
  Names names;

  /// The function that runs the slice. It has the original's signature.
  [[nodiscard]] Function &functionFor(const Instance &instance, Color partition) const;
  /// The partition whose slice `function` is, if it is one.
  [[nodiscard]] std::optional<Color> partitionOf(const Function &function) const;
  /// The byte in which an enclave records that it has opened an entry.
  GlobalVariable &openFlag(const Function &entry, Color enclave);

private:
  class Body;

  DenseMap<const Slice *, Function *> functions;
  DenseMap<const Function *, Color> partitions;
  DenseMap<std::pair<const Function *, Color>, GlobalVariable *> flags;
};

/// Makes a stack object of an enclave start zeroed.
void zeroLocal(AllocaInst &local);

/// The part that one partition plays in the exchanges at an instruction.
class Exchanges {
public:
  /// `copies` maps the instance's values to the partition's.
  Exchanges(const Slices &slices, const Slice &slice, ValueToValueMapTy &copies,
            IRBuilder<> &builder);

  void tokensBefore(const Instruction &original);
  void transfer(const Value &original);
  /// These surround a `setjmp`, and the body of a function that has one.
  void beforeJumpPoint(const Instruction &original);
  void afterJumpPoint(const Instruction &original);
  void dropJumpPoints();
  /// Says whether that was all that the instruction does.
  bool bytes(const Instruction &original);

private:
  Value *copyOf(const Value &original);
  Value *hostFrame();
  void reportFailedAllocation(const Value &test, Value *result);
  void copyIn(const CallBase &original, Color enclave, Site site);
  void copyOut(const Instruction &original, Color enclave, Site site);
  bool copyOperands(const CallBase &original, Color enclave, Site site);

  const Slices &slices;
  const Slice &slice;
  const Instance &instance;
  ValueToValueMapTy &copies;
  IRBuilder<> &builder;
  Channel channel;
};

} // namespace cleave
