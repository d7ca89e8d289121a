// What is known of a function whatever labels it is called with.
#pragma once

#include "colors/Operation.h"

#include <llvm/IR/CycleInfo.h>

namespace cleave {

/// A block's position in reverse post-order.
using BlockId = unsigned;

/// What the outcome of one branch decides.
struct Influence {
  /// Phis where paths from different successors meet with different values.
  std::vector<const PHINode *> chosen;
  /// Phis carried round a loop that the branch may end.
  std::vector<const PHINode *> carried;
};

/// The code that runs between a branch and the block where all its paths meet again.
struct Region {
  std::vector<BlockId> blocks;
  /// The values through which later code could tell what happened there.
  std::vector<const Instruction *> outputs;
};

/// What the labels of a placement have settled about its exceptions and failures. Both are slots.
struct Outcomes {
  /// The tests of Unwinding.h that always have one value, with that value.
  std::map<unsigned, bool> tests;
  /// The calls that stop an enclave instead of running.
  std::set<unsigned> stops;

  auto operator<=>(const Outcomes &) const = default;
};

class Shape {
public:
  /// Without `outcomes` it has all instructions, but only the edges that a secret may decide: not
  /// those of exceptions that no handler could catch in an enclave. With them it has what may run.
  explicit Shape(const Function &function, const Outcomes *outcomes = nullptr);

  const Function &function;
  std::vector<const BasicBlock *> blocks;
  std::vector<SmallVector<BlockId, 2>> successors;
  std::vector<SmallVector<BlockId, 2>> predecessors;
  /// In block order.
  std::vector<const Instruction *> instructions;
  /// The only return, if the function has one.
  const ReturnInst *exit = nullptr;
  /// Likewise, its `cleave.resume`.
  const Instruction *resume = nullptr;
  /// Whether the function as it was written has edges for exceptions.
  bool hasUnwinding = false;
  /// By block: only an exception leads here, and no handler lies ahead.
  BitVector isCleanup;
  DominatorTree dominators;
  CycleInfo cycles;

  /// Parameters, then one slot for all variable arguments, then instructions.
  [[nodiscard]] unsigned slot(const Value &value) const { return slots.at(&value); }
  [[nodiscard]] unsigned slotCount() const { return parameterCount() + operations.size(); }
  [[nodiscard]] unsigned varargsSlot() const { return function.arg_size(); }
  [[nodiscard]] unsigned parameterCount() const { return varargsSlot() + 1; }
  /// The slot that receives a call's argument number `index`.
  [[nodiscard]] unsigned parameterFor(unsigned index) const {
    return std::min(index, varargsSlot());
  }

  [[nodiscard]] BlockId id(const BasicBlock &block) const { return slots.at(&block); }
  [[nodiscard]] BlockId blockOf(const Instruction &at) const { return id(*at.getParent()); }
  [[nodiscard]] const Instruction &terminator(BlockId block) const {
    return *blocks[block]->getTerminator();
  }
  [[nodiscard]] const Operation &operation(const Instruction &instruction) const {
    return operations[slot(instruction) - parameterCount()];
  }

  [[nodiscard]] bool mayRun(BlockId block) const {
    return block == 0 || !predecessors[block].empty();
  }

  const Influence &influence(BlockId branch) const;
  const Region &region(BlockId branch) const;
  /// The blocks that run or not as the branch decides; abort edges decide nothing after them.
  [[nodiscard]] std::vector<BlockId> blocksUnder(BlockId branch) const;
  /// The branches on the way to every run of the block that can keep it from running.
  [[nodiscard]] SmallVector<const Instruction *> guardsOf(BlockId block) const;
  /// Whether all that the block does is to abort.
  [[nodiscard]] bool onlyAborts(BlockId block) const;
  /// The exits that end the loop headed by `header` after a number of rounds that can be counted.
  [[nodiscard]] ArrayRef<BlockId> countedExits(BlockId header) const;
  /// The exits of that loop whose tests depend on a value that it carries from round to round.
  [[nodiscard]] ArrayRef<BlockId> progressingExits(BlockId header) const;

private:
  enum Doom : uint8_t { None, Unwinds, Later, AtOnce };

  void findEdges(const Outcomes *outcomes);
  void keepWhatRuns(const Outcomes &outcomes);
  void findCleanups();
  [[nodiscard]] bool endsInAbort(BlockId block) const;
  void findDoom();
  [[nodiscard]] std::vector<SmallVector<BlockId, 2>> withoutAbortEdges() const;
  void findPostDominators();
  void findChosenPhis(BlockId branch, ArrayRef<BlockId> under, Influence &influence) const;

  DenseMap<const Value *, unsigned> slots;
  std::vector<Operation> operations;
  /// By block: how surely the function ends abnormally after it.
  std::vector<Doom> doom;
  /// The nearest block that all paths reach; `blocks.size()` if there is none.
  std::vector<BlockId> postDominator;
  mutable std::map<BlockId, Influence> influences;
  mutable std::map<BlockId, Region> regions;
  mutable std::map<BlockId, SmallVector<BlockId, 1>> progressing;
  mutable std::optional<DenseMap<BlockId, SmallVector<BlockId, 1>>> counted;
};

class Shapes {
public:
  const Shape &of(const Function &function) {
    return shapes.try_emplace(&function, function).first->second;
  }

  const Shape &of(const Function &function, const Outcomes &outcomes) {
    if (outcomes.tests.empty() && outcomes.stops.empty() && !of(function).hasUnwinding)
      return of(function);
    return pruned.try_emplace({&function, outcomes}, function, &outcomes).first->second;
  }

private:
  std::map<const Function *, Shape> shapes;
  std::map<std::pair<const Function *, Outcomes>, Shape> pruned;
};

} // namespace cleave
