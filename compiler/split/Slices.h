// What each partition keeps of each instance, and what crosses between them.
//
// A partition's slice is its effects, closed over data and control dependence. The closure stops
// where a value belongs to another partition: there the value crosses instead.
#pragma once

#include "check/Program.h"

namespace cleave {

/// Names one place where something crosses; the receiver accepts no other there.
using Site = unsigned;

constexpr Color host = noColor;

/// A value that crosses, straight after its definition.
struct Transfer {
  enum class Kind : uint8_t {
    /// Host data that only steers enclave code.
    Direction,
    /// Host data that enclave code computes with. The first receiver passes it on to the others.
    Input,
    Release,
  };

  Kind kind;
  Site site;
  Color source;
  SmallSetVector<Color, 2> receivers;

  /// Whether the host may hold it back until there is work. A struct's address crosses where it is
  /// defined, which is often long before its fields are used, if they ever are.
  [[nodiscard]] bool isDeferred(const Value &value) const {
    return kind == Kind::Direction ||
           (kind == Kind::Input && receivers.size() == 1 && value.getType()->isPointerTy());
  }
};

/// Where control next meets the slice, once the code outside it is skipped.
struct Route {
  static constexpr BlockId nowhere = ~0U;

  BlockId block = nowhere;
  /// A predecessor of `block` that gives its phis the right values.
  BlockId from = nowhere;

  bool operator==(const Route &) const = default;
};

struct Slice {
  const Instance *instance;
  Color partition;

  /// By slot: the instructions that run here, and the parameters that are passed here.
  BitVector runs;
  /// By slot: the values that are used here, whether they are computed or received.
  BitVector needed;
  /// By block.
  BitVector kept;
  /// By block: where control goes after it, unless it is a branch that is kept.
  std::vector<Route> routes;

  /// Something calls it.
  bool used = false;
  /// It acts or communicates, so every call of it runs.
  bool live = false;
  bool returnsValue = false;
  /// The partition cannot assume that a call of it returns.
  bool isBarrier = false;
  /// It tells its caller whether it left with an exception of the host's.
  bool reportsThrow = false;
  /// A token has to arrive before it is called.
  bool needsToken = false;

  /// The instructions before which the enclave waits for the host to catch up.
  MapVector<const Instruction *, Site> tokens;
  /// The calls of `setjmp` to which the host may send the enclave back.
  MapVector<const Instruction *, Site> jumpPoints;
  /// The instructions at which it opens entries.
  SmallPtrSet<const Instruction *, 2> opens;

  [[nodiscard]] bool isRun(const Value &value) const { return runs[instance->shape.slot(value)]; }
};

/// What holds for an instance in all partitions.
struct Crossings {
  MapVector<const Value *, Transfer> values;
  /// The instructions that take bytes from the host, or give them to it.
  MapVector<const Instruction *, Site> bytes;
  /// Neither it nor anything that it calls or hands over has to do with a secret.
  bool isColorless = true;
  /// It is colorless and nothing crosses, so the host runs the function as it was written.
  bool isPlain = true;
  /// A released or classified value decides a branch in it, or in what it calls.
  bool isVouched = false;
  /// It may call out of the program, or order itself with another thread.
  bool synchronizes = false;
  /// It may do so otherwise than by aborting, so what was sent must be flushed before it runs.
  bool callsOut = false;
};

class Slices {
public:
  Slices(const Program &program, Diagnostics &diagnostics);

  const Program &program;
  /// The colors that have work to do. A position here is the enclave's number at run time.
  std::vector<Color> enclaves;

  [[nodiscard]] const Slice &of(const Instance &instance, Color partition) const {
    return slices[(instance.index * partitions) + partition];
  }
  [[nodiscard]] const Crossings &crossings(const Instance &instance) const {
    return allCrossings[instance.index];
  }
  [[nodiscard]] bool starts(const Entry &entry, Color enclave) const {
    return !crossings(*entry.instance).isColorless && of(*entry.instance, enclave).live;
  }
  /// Whether enclave code may run in more than one activation.
  [[nodiscard]] bool hasSeveralActivations() const;
  [[nodiscard]] bool areLinked(Color left, Color right) const {
    return links.contains(std::minmax(left, right));
  }
  /// Whether a fiber of the enclave may stop part-way through what it was sent.
  [[nodiscard]] bool mayBlock(Color enclave) const { return blocking.contains(enclave); }
  /// The site of the tokens that begin and end an entry.
  static constexpr Site entrySite = 1;

private:
  friend class Slicer;
  friend class Tokens;

  Slice &at(const Instance &instance, Color partition) {
    return slices[(instance.index * partitions) + partition];
  }
  void summarizeInstances();
  void summarizeCrossings();
  void findBlocking();
  void refuseUnsplittable(Diagnostics &diagnostics) const;

  unsigned partitions;
  std::vector<Slice> slices;
  std::vector<Crossings> allCrossings;
  std::set<std::pair<Color, Color>> links;
  DenseSet<Color> blocking;
  Site lastSite = entrySite;
};

/// Whether an enclave has to take the host's word for this value, if it needs it.
bool onlyHostKnows(const Instance &instance, const Value &value);

/// Whether an enclave works out this host pointer from another, so that the host names each struct
/// once, however many functions use its fields.
bool isDerivedName(const Program &program, const Instance &instance, const Value &value);

/// Whether the instruction, where the host runs it, may order this thread with the outside.
bool synchronizesHost(const Instance &instance, const Instruction &instruction);

/// Whether the host may stop at this instruction of an enclave until all that it sent is used.
bool waitsForEnclave(const Instance &instance, const Instruction &instruction);

/// The operands of an enclave's operation whose memory the host sends in.
SmallVector<Operand, 2> copiedIn(const Instance &instance, const Instruction &instruction);

} // namespace cleave
