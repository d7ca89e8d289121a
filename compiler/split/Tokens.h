// Keeps an enclave from running ahead of the host.
//
// After the host synchronises, calls out or sends only a direction, the enclave must hear from it
// again before its next effect. Where no input does that, the host sends a token.
#pragma once

#include "split/Slicer.h"

namespace cleave {

class Tokens {
public:
  Tokens(Slices &slices, Slicer &slicer) : slices(slices), slicer(slicer) {}

  /// Adds the tokens that the slices lack as they stand. False if there were none.
  bool place();

private:
  /// What may be true of the enclave, on some path to a point.
  using State = uint8_t;
  enum StateBit : State { MayBeAhead = 1, InStep = 2, AsOnEntry = 4 };

  struct Flow {
    std::vector<State> atStart;
    std::vector<State> atEnd;
    State atReturn = 0;
  };

  bool solve(Slice &slice);
  void placeIn(Slice &slice);
  void placeBefore(Slice &slice, const Instruction &effect, BlockId block,
                   const Instruction &fallback, BitVector &visited);
  void add(Slice &slice, const Instruction &before);

  State through(const Slice &slice, BlockId block, State state,
                function_ref<void(const Instruction &, State)> atEffect);
  State after(const Slice &slice, const Instruction &instruction, State state);
  [[nodiscard]] State afterTransfer(const Slice &slice, const Value &value, State state) const;
  [[nodiscard]] bool isEffect(const Slice &slice, const Instruction &instruction) const;

  Slices &slices;
  Slicer &slicer;
  DenseMap<const Slice *, Flow> flows;
  std::vector<std::pair<Slice *, const Instruction *>> additions;
  bool ordersAtomics = slices.hasSeveralActivations();
};

} // namespace cleave
