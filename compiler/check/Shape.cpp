#include "check/Shape.h"

#include "colors/Failures.h"
#include "colors/Markers.h"
#include "colors/Unwinding.h"
#include "support/Diagnostics.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>

namespace cleave {
namespace {

constexpr unsigned unset = ~0U;

/// Appends to `order`, in post-order, what `edges` lead to from `root` and is not yet `seen`.
void walkPostOrder(BlockId root, ArrayRef<SmallVector<BlockId, 2>> edges, BitVector &seen,
                   std::vector<BlockId> &order) {
  SmallVector<std::pair<BlockId, unsigned>> path{{root, 0}};
  seen.set(root);
  while (!path.empty()) {
    auto &[block, next] = path.back();
    if (next == edges[block].size()) {
      order.push_back(path.pop_back_val().first);
    } else if (const BlockId target = edges[block][next++]; !seen[target]) {
      seen.set(target);
      path.emplace_back(target, 0);
    }
  }
}

/// Whether the phi takes different values on two of the edges that `origin` numbers differently.
bool tellsApart(const PHINode &phi, function_ref<unsigned(const BasicBlock &)> origin) {
  SmallVector<std::pair<unsigned, const Value *>> edges;
  for (const auto &[block, value] : zip(phi.blocks(), phi.incoming_values()))
    if (const unsigned from = origin(*block); from != unset)
      edges.emplace_back(from, value);
  return !all_equal(make_first_range(edges)) && !all_equal(make_second_range(edges));
}

/// Whether the test's true side leads only to clean-up.
bool leadsToCleanup(const Instruction &test) {
  return markerOf(test) == Marker::Escapes || handlingOf(callBefore(test)) == Handling::Cleanup;
}

} // namespace

Shape::Shape(const Function &function, const Outcomes *outcomes)
    : function(function), dominators(const_cast<Function &>(function)) {
  cycles.compute(const_cast<Function &>(function));
  for (const Argument &argument : function.args())
    slots[&argument] = argument.getArgNo();
  for (const BasicBlock *block : ReversePostOrderTraversal(&function)) {
    slots[block] = blocks.size();
    blocks.push_back(block);
    for (const Instruction &instruction : *block) {
      slots[&instruction] = slotCount();
      instructions.push_back(&instruction);
      operations.push_back(describe(instruction));
      if (operations.back().kind == Kind::Resume)
        resume = &instruction;
    }
    if (const auto *last = dyn_cast<ReturnInst>(block->getTerminator()))
      exit = last;
  }
  findEdges(outcomes);
  if (outcomes)
    keepWhatRuns(*outcomes);
  predecessors.resize(blocks.size());
  for (const auto &[from, targets] : enumerate(successors))
    for (const BlockId next : targets)
      predecessors[next].push_back(from);
  findCleanups();
  findDoom();
  findPostDominators();
}

void Shape::findEdges(const Outcomes *outcomes) {
  successors.resize(blocks.size());
  for (const auto &[from, block] : enumerate(blocks)) {
    for (const BasicBlock *next :
         SmallSetVector<const BasicBlock *, 2>(succ_begin(block), succ_end(block)))
      successors[from].push_back(id(*next));
    const Instruction *test = unwindingTestOf(terminator(from));
    if (!test)
      continue;
    hasUnwinding = true;
    if (outcomes && outcomes->tests.contains(slot(*test))) {
      successors[from] = {successors[from][outcomes->tests.at(slot(*test)) ? 0 : 1]};
      operations[slot(terminator(from)) - parameterCount()] = {Kind::Jump};
      operations[slot(*test) - parameterCount()] = {Kind::Compute};
    } else if (!outcomes &&
               (leadsToCleanup(*test) || handlingOf(callBefore(*test)) == Handling::ByHost)) {
      successors[from] = {successors[from][1]};
    }
  }
}

void Shape::keepWhatRuns(const Outcomes &outcomes) {
  for (const unsigned stop : outcomes.stops)
    operations[stop - parameterCount()] = {.kind = Kind::Abort, .synchronizes = true};
  BitVector runs(blocks.size());
  std::vector<BlockId> order;
  walkPostOrder(0, successors, runs, order);
  for (const BlockId block : seq<BlockId>(blocks.size())) {
    if (!runs[block])
      successors[block].clear();
    for (const PHINode &phi : blocks[block]->phis()) {
      auto &operands = operations[slot(phi) - parameterCount()].operands;
      operands.clear();
      for (const auto &[from, value] : zip(phi.blocks(), phi.incoming_values()))
        if (runs[id(*from)])
          operands.push_back({value, Access::Value});
    }
  }
  erase_if(instructions, [&](const Instruction *each) { return !runs[blockOf(*each)]; });
  if (exit && !runs[blockOf(*exit)])
    exit = nullptr;
  if (resume && !runs[blockOf(*resume)])
    resume = nullptr;
}

void Shape::findCleanups() {
  isCleanup.resize(blocks.size());
  std::vector<BlockId> order;
  for (const BlockId block : seq<BlockId>(hasUnwinding ? blocks.size() : 0))
    if (const Instruction *test = unwindingTestOf(terminator(block)); test && leadsToCleanup(*test))
      if (const BlockId first = id(*terminator(block).getSuccessor(0)); !isCleanup[first])
        walkPostOrder(first, successors, isCleanup, order);
}

bool Shape::onlyAborts(BlockId block) const {
  const Instruction &first = blocks[block]->front();
  return isAbort(first) || isa<UnreachableInst>(first);
}

/// A function of the program that never returns is checked under the branch, like any other,
/// unless it aborts.
bool Shape::endsInAbort(BlockId block) const {
  const Instruction *last = terminator(block).getPrevNode();
  if (!last || operation(*last).kind == Kind::Abort || isFailure(*last))
    return true;
  const Function *callee =
      operation(*last).kind == Kind::Call ? cast<CallBase>(last)->getCalledFunction() : nullptr;
  return callee && any_of(llvm::instructions(*callee), isAbort);
}

void Shape::findDoom() {
  doom.assign(blocks.size(), None);
  for (const BlockId block : reverse(seq<BlockId>(blocks.size()))) {
    Doom least = successors[block].empty() ? None : Later;
    for (const BlockId next : successors[block])
      least = std::min(least, doom[next]);
    if (onlyAborts(block))
      least = AtOnce;
    else if (isa<UnreachableInst>(terminator(block)) && endsInAbort(block))
      least = Later;
    doom[block] = isCleanup[block] ? std::max(least, Unwinds) : least;
  }
}

/// A branch keeps only its least doomed successors, so that one always remains.
std::vector<SmallVector<BlockId, 2>> Shape::withoutAbortEdges() const {
  std::vector<SmallVector<BlockId, 2>> edges = successors;
  for (SmallVector<BlockId, 2> &targets : edges) {
    Doom least = AtOnce;
    for (const BlockId target : targets)
      least = std::min(least, doom[target]);
    erase_if(targets, [&](BlockId target) { return doom[target] != least; });
  }
  return edges;
}

/// Cooper, Harvey and Kennedy's iteration, on the reversed graph. LLVM's own tree cannot leave out
/// abort edges, and ends an endless loop at an arbitrary block where this ends it at its header.
void Shape::findPostDominators() {
  const BlockId end = blocks.size();
  std::vector<SmallVector<BlockId, 2>> forward = withoutAbortEdges();
  std::vector<SmallVector<BlockId, 2>> backward(end);
  for (const auto &[from, targets] : enumerate(forward))
    for (const BlockId target : targets)
      backward[target].push_back(from);

  BitVector seen(end);
  std::vector<BlockId> order;
  const auto endAt = [&](BlockId block) {
    if (seen[block])
      return;
    forward[block].push_back(end);
    walkPostOrder(block, backward, seen, order);
  };
  for (const BlockId block : seq(end))
    if (forward[block].empty())
      endAt(block);
  for (const BlockId block : reverse(seq(end)))
    if (const Cycle *cycle = cycles.getCycle(blocks[block]);
        cycle && !cycle->getParentCycle() && cycle->getHeader() == blocks[block])
      endAt(block);
  for (const BlockId block : reverse(seq(end)))
    endAt(block);

  std::vector<unsigned> rank(end + 1, end);
  for (const auto &[position, block] : enumerate(order))
    rank[block] = position;
  postDominator.assign(end + 1, unset);
  postDominator[end] = end;
  const auto common = [&](BlockId left, BlockId right) {
    while (left != right)
      if (rank[left] < rank[right])
        left = postDominator[left];
      else
        right = postDominator[right];
    return left;
  };
  for (bool changed = true; std::exchange(changed, false);)
    for (const BlockId block : reverse(order)) {
      BlockId nearest = unset;
      for (const BlockId next : forward[block])
        if (postDominator[next] != unset)
          nearest = nearest == unset ? next : common(nearest, next);
      changed |= std::exchange(postDominator[block], nearest) != nearest;
    }
}

std::vector<BlockId> Shape::blocksUnder(BlockId branch) const {
  BitVector seen(blocks.size() + 1);
  seen.set(postDominator[branch]);
  std::vector<BlockId> under;
  for (const BlockId next : successors[branch])
    if (!seen[next])
      walkPostOrder(next, successors, seen, under);
  sort(under);
  return under;
}

SmallVector<const Instruction *> Shape::guardsOf(BlockId block) const {
  SmallVector<const Instruction *> guards;
  for (const DomTreeNode *node = dominators.getNode(blocks[block])->getIDom(); node;
       node = node->getIDom())
    if (const BlockId branch = id(*node->getBlock());
        operation(terminator(branch)).kind == Kind::Branch &&
        !unwindingTestOf(terminator(branch)) &&
        (binary_search(region(branch).blocks, block) ||
         any_of(successors[branch], [&](BlockId next) {
           return onlyAborts(next) ||
                  (doom[next] && inlinedLibraryName(terminator(branch)).empty());
         })))
      guards.push_back(&terminator(branch));
  return guards;
}

/// Each block is marked with the last place that all paths to it from the branch agree on. A block
/// that marks itself is where disjoint paths meet.
void Shape::findChosenPhis(BlockId branch, ArrayRef<BlockId> under, Influence &influence) const {
  const BlockId meeting = postDominator[branch];
  std::vector<unsigned> origin(blocks.size(), unset);
  const auto isRound = [&](BlockId member, BlockId header) {
    const Cycle *cycle = cycles.getCycle(blocks[header]);
    return cycle && cycle->isReducible() && cycle->getHeader() == blocks[header] &&
           cycle->contains(blocks[member]);
  };
  for (bool changed = true; std::exchange(changed, false);)
    for (const BlockId block : under) {
      unsigned agreed = origin[block] == block ? block : unset;
      for (const BlockId before : predecessors[block]) {
        const unsigned from = before == branch ? block : origin[before];
        const bool closesOtherLoop = isRound(before, block) && !isRound(branch, block);
        if (from != unset && !closesOtherLoop)
          agreed = agreed == unset || agreed == from ? from : block;
      }
      changed |= std::exchange(origin[block], agreed) != agreed;
    }
  const auto collect = [&](BlockId block) {
    for (const PHINode &phi : blocks[block]->phis())
      if (tellsApart(phi, [&](const BasicBlock &before) {
            // Starting the branch's own loop afresh is a matter for `carried`.
            if (block != meeting && isRound(branch, block) && !isRound(id(before), block))
              return unset;
            return id(before) == branch ? block : origin[id(before)];
          }))
        influence.chosen.push_back(&phi);
  };
  for (const BlockId block : under)
    if (origin[block] == block)
      collect(block);
  if (meeting < blocks.size())
    collect(meeting);
}

const Influence &Shape::influence(BlockId branch) const {
  const auto [entry, isNew] = influences.try_emplace(branch);
  Influence &influence = entry->second;
  if (!isNew)
    return influence;
  const std::vector<BlockId> under = blocksUnder(branch);
  findChosenPhis(branch, under, influence);
  for (const Cycle *cycle = cycles.getCycle(blocks[branch]); cycle; cycle = cycle->getParentCycle())
    if (binary_search(under, id(*cycle->getHeader())))
      for (const BasicBlock *start : cycle->entries())
        append_range(influence.carried, make_pointer_range(start->phis()));
  return influence;
}

const Region &Shape::region(BlockId branch) const {
  const auto [entry, isNew] = regions.try_emplace(branch);
  Region &region = entry->second;
  if (!isNew)
    return region;
  region.blocks = blocksUnder(branch);
  const auto isInside = [&](const BasicBlock &block) {
    return binary_search(region.blocks, id(block));
  };
  for (const BlockId block : region.blocks)
    for (const Instruction &instruction : *blocks[block])
      if (any_of(instruction.users(), [&](const User *user) {
            return !isInside(*cast<Instruction>(user)->getParent());
          }))
        region.outputs.push_back(&instruction);
  if (postDominator[branch] < blocks.size())
    for (const PHINode &phi : blocks[postDominator[branch]]->phis())
      if (tellsApart(phi, [&](const BasicBlock &before) {
            return isInside(before) || id(before) == branch ? id(before) : unset;
          }))
        region.outputs.push_back(&phi);
  return region;
}

ArrayRef<BlockId> Shape::progressingExits(BlockId header) const {
  const auto [entry, isNew] = progressing.try_emplace(header);
  if (!isNew)
    return entry->second;
  const Cycle &loop = *cycles.getCycle(blocks[header]);
  SetVector<const Instruction *> varying(from_range, make_pointer_range(blocks[header]->phis()));
  for (size_t next = 0; next < varying.size(); ++next) {
    const Instruction &step = *varying[next];
    if (step.isTerminator() &&
        any_of(llvm::successors(&step), [&](const BasicBlock *to) { return !loop.contains(to); }))
      entry->second.push_back(blockOf(step));
    for (const User *user : step.users())
      if (loop.contains(cast<Instruction>(user)->getParent()))
        varying.insert(cast<Instruction>(user));
  }
  return entry->second;
}

ArrayRef<BlockId> Shape::countedExits(BlockId header) const {
  if (!counted) {
    counted.emplace();
    auto &mutableFunction = const_cast<Function &>(function);
    const TargetLibraryInfoImpl noLibrary(function.getParent()->getTargetTriple());
    TargetLibraryInfo library(noLibrary);
    AssumptionCache assumptions(mutableFunction);
    LoopInfo loops(dominators);
    ScalarEvolution evolution(mutableFunction, library, assumptions,
                              const_cast<DominatorTree &>(dominators), loops);
    for (const Loop *loop : loops.getLoopsInPreorder()) {
      SmallVector<BasicBlock *> exits;
      loop->getExitingBlocks(exits);
      for (const BasicBlock *block : exits)
        if (!isa<SCEVCouldNotCompute>(
                evolution.getExitCount(loop, block, ScalarEvolution::SymbolicMaximum)))
          (*counted)[id(*loop->getHeader())].push_back(id(*block));
    }
  }
  const auto found = counted->find(header);
  return found == counted->end() ? ArrayRef<BlockId>() : found->second;
}

} // namespace cleave
