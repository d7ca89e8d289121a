// Follows the exceptions of one placement, while it is labelled.
//
// An exception is an enclave's if it is thrown under a secret branch, or holds a secret. If a
// handler catches it, the call that it comes out of runs wholly in that enclave, and whether it
// threw is a secret. If none does, throwing it stops the enclave. Any other exception is the
// host's.
#pragma once

#include "check/Shape.h"
#include "colors/Colors.h"
#include "colors/Thrown.h"

namespace cleave {

struct Placement;

/// An exception of an enclave's.
struct Thrown {
  ThrownType type;
  Color color;
  const Placement *thrower;
  const CallBase *at;
};

class Exceptions {
public:
  explicit Exceptions(const Shape &shape) : reached(shape.blocks.size(), !shape.hasUnwinding) {}

  /// Each of these says whether it has learnt something.
  bool reach(const Placement &placement, BlockId block);
  bool followCall(const Placement &placement, const CallBase &call);
  /// A handler that never goes on is left out of `reached` until a caller catches what it throws.
  bool followHandlers(const Placement &placement);

  [[nodiscard]] bool isReached(BlockId block) const { return reached[block]; }
  /// The color of a `cleave.threw`.
  [[nodiscard]] Color colorAfter(const CallBase &call) const { return secretly.lookup(&call); }
  /// What a handler round the call catches from it.
  [[nodiscard]] const Thrown *caughtAt(const Instruction &call) const;
  /// Whether an exception of the host's may leave the function.
  [[nodiscard]] bool leavesByHost(const Placement &placement) const;
  [[nodiscard]] Outcomes outcomes(const Placement &placement) const;

  /// One of each type that no handler here is sure to catch.
  std::vector<Thrown> escaping;

private:
  [[nodiscard]] std::vector<Thrown> thrownBy(const Placement &placement,
                                             const CallBase &call) const;
  bool handle(const CallBase &call, const Thrown &thrown);
  [[nodiscard]] bool mayBeTrue(const Placement &placement, const Instruction &test) const;

  BitVector reached;
  std::vector<Thrown> caught;
  DenseMap<const Instruction *, Thrown> catches;
  /// The calls from which an enclave's exception unwinds.
  DenseMap<const Instruction *, Color> secretly;
};

} // namespace cleave
