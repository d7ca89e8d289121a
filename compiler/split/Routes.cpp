#include "split/Routes.h"

#include "colors/Unwinding.h"
#include "support/Origins.h"

namespace cleave {
namespace {

class Router {
public:
  Router(const Slices &slices, const Slice &slice)
      : slices(slices), slice(slice), instance(*slice.instance), shape(instance.shape),
        count(shape.blocks.size()) {}

  /// The blocks from which the host can get to one of `goals`, whatever free values say.
  [[nodiscard]] BitVector passable(const BitVector &goals) const {
    BitVector passes = goals;
    BitVector blocked(count);
    for (const BlockId block : seq(count))
      blocked[block] = !goals[block] && (shape.successors[block].empty() || barrierIn(block));
    for (bool changed = true; std::exchange(changed, false);)
      for (const BlockId block : reverse(seq(count))) {
        const auto gets = [&](BlockId next) { return passes[next] || endsInTime(block, next); };
        if (!passes[block] && !blocked[block] &&
            (isSteerable(block) ? any_of(shape.successors[block], gets)
                                : all_of(shape.successors[block], gets))) {
          passes.set(block);
          changed = true;
        }
      }
    return passes;
  }

  [[nodiscard]] const Instruction *barrierIn(BlockId block) const {
    if (isForeign(instance.branchOver(block)))
      return nullptr;
    for (const Instruction &instruction : *shape.blocks[block])
      if (isa<CallBase>(instruction) && !slice.isRun(instruction) &&
          any_of(instance.calleesOf(instruction), [&](const Instance *callee) {
            return slices.of(*callee, slice.partition).isBarrier;
          }))
        return &instruction;
    return nullptr;
  }

  /// Finds where each block that is not kept leads, and returns the branches that decide that.
  std::vector<const Instruction *> findDeciders() {
    next.assign(count, {});
    for (bool changed = true; std::exchange(changed, false);)
      for (const BlockId block : reverse(seq(count))) {
        if (slice.kept[block] && shape.successors[block].size() > 1)
          continue;
        Route route = next[block];
        for (const BlockId successor : shape.successors[block])
          if (const Route other = along(block, successor); other != Route{})
            route = route == Route{} || route == other ? other : several;
        changed |= std::exchange(next[block], route) != route;
      }
    std::vector<const Instruction *> deciders;
    for (const BlockId block : seq(count))
      if (next[block] == several && any_of(shape.successors[block], [&](BlockId successor) {
            return !is_contained({Route{}, several}, along(block, successor));
          }))
        deciders.push_back(&shape.terminator(block));
    return deciders;
  }

  /// The tests and calls in skipped code that could stop control from coming back to the slice.
  [[nodiscard]] std::vector<const Instruction *> findObstacles() const {
    std::vector<const Instruction *> obstacles;
    SetVector<BlockId> stuck;
    const BitVector passes = passable(slice.kept);
    const auto follow = [&](BlockId block) {
      for (const BlockId successor : shape.successors[block])
        if (!passes[successor] && next[successor] != Route{})
          stuck.insert(successor);
    };
    for (const BlockId block : slice.kept.set_bits()) {
      if (const Instruction *barrier = barrierIn(block))
        obstacles.push_back(barrier);
      follow(block);
    }
    std::vector<const Instruction *> tests;
    for (size_t index = 0; index < stuck.size(); ++index) {
      const BlockId block = stuck[index];
      follow(block);
      if (const Instruction *barrier = barrierIn(block))
        obstacles.push_back(barrier);
      else if (shape.successors[block].size() > 1 && !isSteerable(block))
        (mayStop(block) ? obstacles : tests).push_back(&shape.terminator(block));
    }
    return obstacles.empty() ? tests : obstacles;
  }

  /// The slice of a callee may stop part-way, so its caller must know when to go to the handler.
  [[nodiscard]] std::vector<const Instruction *> findUnwatchedCalls() const {
    std::vector<const Instruction *> tests;
    for (const BlockId block : seq(shape.hasUnwinding ? count : 0))
      if (const Instruction *threw = unwindingTestOf(shape.terminator(block));
          threw && shape.successors[block].size() > 1 && !slice.isRun(shape.terminator(block)) &&
          slice.isRun(callBefore(*threw)) &&
          along(block, shape.successors[block].front()) != Route{})
        tests.push_back(&shape.terminator(block));
    return tests;
  }

  std::vector<Route> next;

private:
  static constexpr Route several{Route::nowhere, 0};

  [[nodiscard]] bool isForeign(Color color) const { return color && color != slice.partition; }

  /// Whether the partition has no say in the branch: it belongs to another, or to host data.
  [[nodiscard]] bool isSteerable(BlockId block) const {
    const Instruction &branch = shape.terminator(block);
    if (isForeign(instance.home(branch)))
      return true;
    if (slice.partition == host || shape.successors[block].size() < 2)
      return false;
    if (shape.operation(branch).kind != Kind::Branch)
      return true;
    if (const Instruction *threw = unwindingTestOf(branch))
      return !instance.color(*threw) && !isThrowVouched(slices, instance, callBefore(*threw));
    const Value &condition = *shape.operation(branch).operands.front().value;
    const auto *nullTest = dyn_cast<ICmpInst>(&condition);
    return (nullTest && isForeign(instance.releaser(*nullTest))) ||
           (isa<Instruction, Argument>(condition) && instance.isHosts(condition) &&
            onlyHostKnows(instance, condition));
  }

  /// Whether the loop is no guard: its rounds can be counted, or it works its way through values
  /// that owe nothing to a secret or an input, as a search of a constant table does.
  [[nodiscard]] bool endsByItself(BlockId header) const {
    return any_of(shape.progressingExits(header),
                  [&](BlockId exit) {
                    const Instruction &test = shape.terminator(exit);
                    return !isSteerable(exit) && !instance.color(test) &&
                           !(instance.trust(test) & Vouched);
                  }) ||
           any_of(shape.countedExits(header), [&](BlockId exit) { return !isSteerable(exit); });
  }

  [[nodiscard]] bool endsInTime(BlockId from, BlockId header) const {
    return header <= from && shape.dominators.dominates(shape.blocks[header], shape.blocks[from]) &&
           endsByItself(header);
  }

  [[nodiscard]] bool mayStop(BlockId block) const {
    const Cycle *loop = shape.cycles.getCycle(shape.blocks[block]);
    return any_of(shape.successors[block], [&](BlockId successor) {
      return along(block, successor) == Route{} ||
             (loop && !loop->contains(shape.blocks[successor]) &&
              !endsByItself(shape.id(*loop->getHeader())));
    });
  }

  /// Edges into a block are alike if they give each phi of the slice the same value.
  [[nodiscard]] Route along(BlockId from, BlockId to) const {
    if (!slice.kept[to])
      return next[to];
    const auto [entry, isNew] = arrivals.try_emplace({from, to});
    if (isNew)
      entry->second = *find_if(shape.predecessors[to], [&](BlockId other) {
        return all_of(shape.blocks[to]->phis(), [&](const PHINode &phi) {
          return !slice.isRun(phi) || phi.getIncomingValueForBlock(shape.blocks[other]) ==
                                          phi.getIncomingValueForBlock(shape.blocks[from]);
        });
      });
    return {to, entry->second};
  }

  const Slices &slices;
  const Slice &slice;
  const Instance &instance;
  const Shape &shape;
  const BlockId count;
  mutable DenseMap<std::pair<BlockId, BlockId>, BlockId> arrivals;
};

} // namespace

std::vector<const Instruction *> findRoutes(const Slices &slices, Slice &slice) {
  Router router(slices, slice);
  std::vector<const Instruction *> missing = router.findDeciders();
  if (missing.empty())
    missing = router.findUnwatchedCalls();
  if (missing.empty())
    missing = router.findObstacles();
  slice.routes = std::move(router.next);
  return missing;
}

bool isThrowVouched(const Slices &slices, const Instance &instance, const Instruction &call) {
  return any_of(instance.calleesOf(call),
                [&](const Instance *callee) { return slices.crossings(*callee).isVouched; });
}

bool isBarrier(const Slices &slices, const Slice &slice) {
  const Instance &instance = *slice.instance;
  if (!is_contained({noColor, slice.partition}, instance.placement.key.branch))
    return false;
  if (!instance.shape.exit)
    return true;
  // A library's checks of constants guard nothing of the user's.
  if (const Crossings &crossings = slices.crossings(instance);
      crossings.isColorless && !crossings.isVouched && !isUsers(instance.function()))
    return false;
  const BlockId last = instance.shape.blockOf(*instance.shape.exit);
  const Router router(slices, slice);
  BitVector goal(instance.shape.blocks.size());
  return router.barrierIn(last) || !router.passable(goal.set(last))[0];
}

} // namespace cleave
