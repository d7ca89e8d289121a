// The first half of labelling: which values are secret, and which objects live in an enclave.
//
// Colors flow forward from their declarations. Demands flow backward, from a pointer that must be
// an enclave's to the local or allocation that it points to, which then takes the color. Where two
// colors meet the first one stays, and the rules report the meeting.
//
// C++ and Rust pass even constants by reference. So there a demand also flows back from whatever
// an enclave reads, which would otherwise be refused as the host's.
#pragma once

#include "check/Exceptions.h"
#include "check/Fixpoint.h"
#include "check/Targets.h"
#include "colors/Colors.h"

namespace cleave {

enum class Mode : uint8_t { Hardened, Relaxed };

/// For a pointer the color is also that of all the memory it leads to.
struct Label {
  Color color = noColor;
  TargetSet targets = 0;
  /// Even whether the pointer is null is secret: it is not just a fresh allocation.
  bool opaque = false;
  /// The integer was made from a pointer.
  bool address = false;

  auto operator<=>(const Label &) const = default;
};

/// Who may have set `errno` last.
struct ErrnoState {
  Color color = noColor;
  bool byHost = false;
  bool byCaller = false;

  bool operator==(const ErrnoState &) const = default;
  void join(const ErrnoState &other) {
    byHost |= other.byHost || (color && other.color && color != other.color);
    byCaller |= other.byCaller;
    color = color ? color : other.color;
  }
};

/// A function specialised on the colors of its arguments, its result and the branch it is under.
struct Placement {
  struct Key {
    const Function *function;
    std::vector<Label> arguments;
    Color resultDemand = noColor;
    Color branch = noColor;
    Color errnoColor = noColor;
    /// A caller catches exceptions of the enclave's that come out of it.
    bool isCaught = false;
    /// It runs for a panic, and may ask whether it does.
    bool isPanicking = false;

    auto operator<=>(const Key &) const = default;
  };

  Placement(const Key &key, const Shape &shape);

  [[nodiscard]] bool isPanickingAt(const Instruction &at) const;

  Key key;
  const Shape &shape;
  /// By slot. An instruction with no result has the color of the memory that it works on.
  std::vector<Label> labels;
  std::vector<Color> demands;
  /// Why a slot is demanded, or else which branch made it secret: for diagnostics.
  std::vector<const Instruction *> causes;
  /// By block: the secret branch that it runs under, and its color.
  std::vector<const Instruction *> secretBranch;
  std::vector<Color> branchColors;
  /// A callee under a secret function pointer, or of a callback, is under that color's branch.
  DenseMap<const Instruction *, SmallVector<Placement *, 1>> callees;
  /// The calls that run wholly in one enclave, although they are under no branch of it.
  DenseMap<const Instruction *, Color> owners;
  Exceptions exceptions;
  /// Before each instruction that reads `errno`, or calls a function that does.
  DenseMap<const Instruction *, ErrnoState> errnoBefore;
  Label result;
  ErrnoState errnoAfter;
};

class Secrecy {
public:
  Secrecy(const Module &module, const Colors &colors, Mode mode, Shapes &shapes, Targets &targets);

  /// `function` as the host calls it. It is final once `settle` has been called.
  Placement &asEntry(const Function &function);
  void settle();

  Label labelOf(const Placement &placement, const Value &value);
  /// What may run of the function, once the placement is final.
  const Shape &shapeOf(const Placement &placement);

private:
  class Pass;

  void storeInEnclave(Color enclave, const Label &label);
  void storeInitialValue(Color enclave, const GlobalVariable &global);
  bool placeUndecidedInputs();

  const Colors &colors;
  const Mode mode;
  const DenseSet<const Function *> enclosed;
  const DenseSet<const Function *> panicCounters;
  const bool readsErrno;
  const DenseSet<const Function *> errnoReaders;
  Shapes &shapes;
  Targets &targets;
  Fixpoint<Placement::Key, Placement> placements;
  DenseMap<const Constant *, Label> constants;
  /// By color: all that a value read from the enclave's memory may be.
  std::vector<Label> stored;
};

} // namespace cleave
