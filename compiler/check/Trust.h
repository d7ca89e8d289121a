// The second half of labelling: which of the values that are not secret the host controls.
#pragma once

#include "check/Secrecy.h"

namespace cleave {

/// A set of the bits below. A value with neither `HostData` nor `HostChoice` is free.
using Trust = uint8_t;
enum TrustBit : Trust {
  /// Computed from host memory, a host call or an entry's arguments.
  HostData = 1,
  /// Chosen by host branches, or carried round a loop that the host controls.
  HostChoice = 2,
  /// Depends on a release, or on a classified value: the enclave must not take the host's word.
  Released = 4,
  Classified = 8,

  Hosts = HostData | HostChoice,
  Vouched = Released | Classified,
};

/// A placement further specialised on how far its arguments are trusted. This is the unit that is
/// checked, sliced and emitted.
struct Instance {
  struct Key {
    const Placement *placement;
    std::vector<Trust> arguments;

    auto operator<=>(const Key &) const = default;
  };
  struct CallSite {
    const Instance *caller;
    const Instruction *instruction;
  };

  Instance(const Key &key, Secrecy &secrecy, const Colors &colors);

  [[nodiscard]] const Function &function() const { return shape.function; }
  [[nodiscard]] Label label(const Value &value) const { return secrecy.labelOf(placement, value); }
  [[nodiscard]] Color color(const Value &value) const { return label(value).color; }
  /// Nothing for a secret.
  [[nodiscard]] Trust trust(const Value &value) const;
  [[nodiscard]] bool isHosts(const Value &value) const { return (trust(value) & Hosts) != 0; }

  /// The color of the secret branch that the block or instruction runs under.
  [[nodiscard]] Color branchOver(BlockId block) const { return placement.branchColors[block]; }
  [[nodiscard]] Color branchOver(const Instruction &at) const {
    return branchOver(shape.blockOf(at));
  }
  /// The one enclave that can run the instruction, if only one can.
  [[nodiscard]] Color home(const Instruction &at) const {
    return branchOver(at) ? branchOver(at) : color(at);
  }
  /// The enclave that makes the result of this instruction public, if one does.
  [[nodiscard]] Color releaser(const Instruction &at) const;
  /// The enclave whose twins the instruction acts on, if it is a mirror of the host's memory.
  [[nodiscard]] Color mirroredIn(const Instruction &at) const;
  /// Whether it runs code that is not part of the program, or code that the host chooses.
  [[nodiscard]] bool isHostCall(const Instruction &at) const;
  [[nodiscard]] ArrayRef<Instance *> calleesOf(const Instruction &at) const;

  const Placement &placement;
  const Shape &shape;
  /// By slot.
  std::vector<Trust> trusts;
  Trust result = 0;
  DenseMap<const Instruction *, SmallVector<Instance *, 1>> callees;
  /// The host branch that chooses or carries a phi, or repeats a recursive call: for diagnostics.
  DenseMap<const Instruction *, const Instruction *> choosers;
  DenseMap<const Instruction *, const Instruction *> repeaters;

  /// These are set for the instances that the program reaches. The first caller is nearest an
  /// entry.
  unsigned index = 0;
  SmallVector<CallSite, 1> callers;
  /// The functions whose addresses each instruction gives to the host.
  MapVector<const Instruction *, std::vector<const Function *>> handovers;

private:
  Secrecy &secrecy;
  const Colors &colors;
};

class Trusts {
public:
  Trusts(const Module &module, Secrecy &secrecy, const Colors &colors);

  /// `function` as the host calls it, with all that it calls labelled.
  Instance &asEntry(const Function &function);

private:
  class Pass;

  Secrecy &secrecy;
  const Colors &colors;
  Fixpoint<Instance::Key, Instance> instances;
  /// Functions that call each other have one number, from 1.
  DenseMap<const Function *, unsigned> recursions;
};

} // namespace cleave
