#include "check/Counters.h"

#include <llvm/IR/PatternMatch.h>

namespace cleave {
namespace {

using namespace PatternMatch;

class Counter {
public:
  Counter(const PHINode &phi, const Cycle &loop, const Shape &shape,
          function_ref<bool(const Value &)> isFree)
      : phi(phi), loop(loop), shape(shape), isFree(isFree) {}

  bool isBounded() {
    return all_of(phi.incoming_values(), [&](const Use &next) {
      const BasicBlock &latch = *phi.getIncomingBlock(next);
      return !loop.contains(&latch) || isBoundedOnArrival(*next, latch);
    });
  }

private:
  /// Looks through casts, and through the phis that only lead a value out of an inner loop.
  static const Value &plain(const Value &value) {
    const auto *exit = dyn_cast<PHINode>(&value);
    if (isa<SExtInst, ZExtInst, TruncInst>(value) || (exit && exit->getNumIncomingValues() == 1))
      return plain(*cast<User>(value).getOperand(0));
    return value;
  }

  /// How far `value` is from the counter, if that is a constant.
  [[nodiscard]] std::optional<int64_t> offsetOf(const Value &value) const {
    const Value *bare = &plain(value);
    if (bare == &phi)
      return 0;
    const Value *base = nullptr;
    const APInt *step = nullptr;
    const bool adds = match(bare, m_c_Add(m_Value(base), m_APInt(step)));
    if ((!adds && !match(bare, m_Sub(m_Value(base), m_APInt(step)))) || !step->isSignedIntN(32))
      return std::nullopt;
    const std::optional<int64_t> offset = offsetOf(*base);
    if (!offset)
      return std::nullopt;
    return *offset + (adds ? step->getSExtValue() : -step->getSExtValue());
  }

  [[nodiscard]] bool dependsOnCounter(const Value &value) const {
    SetVector<const Value *> inputs;
    inputs.insert(&value);
    for (size_t next = 0; next < inputs.size(); ++next)
      if (const auto *step = dyn_cast<Instruction>(inputs[next]);
          step && loop.contains(step->getParent()) &&
          !(isa<PHINode>(step) && step->getParent() == phi.getParent()))
        inputs.insert_range(step->operand_values());
    return inputs.contains(&phi);
  }

  /// Whether `next`, the counter's value for the next round, is bounded when it leaves `block`.
  bool isBoundedOnArrival(const Value &next, const BasicBlock &block) {
    if (!dependsOnCounter(next) ? !isComputedInLoop(next) : offsetOf(next) == 0)
      return true;
    const Value *stepped = nullptr;
    if (match(&plain(next), m_CombineOr(m_IRem(m_Value(stepped), m_ConstantInt()),
                                        m_And(m_Value(stepped), m_ConstantInt()))) &&
        offsetOf(*stepped))
      return true;
    for (const DomTreeNode *node = shape.dominators.getNode(&block);
         node->getBlock() != phi.getParent(); node = node->getIDom())
      if (isGuardedByBound(*node->getBlock(), offsetOf(next)))
        return true;
    const auto *merge = dyn_cast<PHINode>(&next);
    return merge && merge->getParent() != phi.getParent() && merges.insert(merge).second &&
           all_of(merge->incoming_values(), [&](const Use &choice) {
             return isBoundedOnArrival(*choice, *merge->getIncomingBlock(choice));
           });
  }

  [[nodiscard]] bool isComputedInLoop(const Value &value) const {
    const auto *instruction = dyn_cast<Instruction>(&value);
    return instruction && loop.contains(instruction->getParent());
  }

  /// Whether `block` is entered only when a free test finds the counter within its bound.
  [[nodiscard]] bool isGuardedByBound(const BasicBlock &block, std::optional<int64_t> step) const {
    const BasicBlock *tester = block.getSinglePredecessor();
    const auto *branch = tester ? dyn_cast<BranchInst>(tester->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional() || !isFree(*branch) ||
        !dependsOnCounter(*branch->getCondition()))
      return false;
    const auto *test = dyn_cast<ICmpInst>(branch->getCondition());
    for (const unsigned side : {0U, 1U})
      if (test && step && offsetOf(*test->getOperand(side))) {
        CmpInst::Predicate holds = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
        if (branch->getSuccessor(0) != &block)
          holds = CmpInst::getInversePredicate(holds);
        const Value &bound = *test->getOperand(1 - side);
        return !dependsOnCounter(bound) && stops(holds, *step, bound);
      }
    // Any other test of the counter bounds it if it ends the loop: the host can only end it sooner.
    return any_of(branch->successors(), [&](const BasicBlock *to) { return !loop.contains(to); });
  }

  /// Whether stepping on must make `counter holds bound` false.
  [[nodiscard]] bool stops(CmpInst::Predicate holds, int64_t step, const Value &bound) const {
    if (holds != CmpInst::ICMP_NE)
      return step > 0 ? ICmpInst::isLT(holds) || ICmpInst::isLE(holds)
                      : (ICmpInst::isGT(holds) || ICmpInst::isGE(holds)) &&
                            !(holds == CmpInst::ICMP_UGE && match(&bound, m_Zero()));
    const auto *last = dyn_cast<ConstantInt>(&bound);
    const BasicBlock *before = loop.getCyclePredecessor();
    const auto *first =
        before ? dyn_cast<ConstantInt>(phi.getIncomingValueForBlock(before)) : nullptr;
    if (!first || !last || first->getBitWidth() > 64 || last->getBitWidth() > 64)
      return std::abs(step) == 1;
    const APInt distance = last->getValue().sext(65) - first->getValue().sext(65);
    return distance.srem(step) == 0 && distance.isNegative() == (step < 0);
  }

  const PHINode &phi;
  const Cycle &loop;
  const Shape &shape;
  function_ref<bool(const Value &)> isFree;
  SmallPtrSet<const PHINode *, 4> merges;
};

bool dependsOnParameter(const Value &value) {
  SetVector<const Value *> inputs;
  inputs.insert(&value);
  for (size_t next = 0; next < inputs.size(); ++next)
    if (const auto *step = dyn_cast<Instruction>(inputs[next]))
      inputs.insert_range(step->operand_values());
  return any_of(inputs, IsaPred<Argument>);
}

} // namespace

const Instruction *hostLimitOf(const CallBase &call, const Shape &shape,
                               function_ref<bool(const Value &)> isFree) {
  const Instruction *limit = nullptr;
  for (const Instruction *guard : shape.guardsOf(shape.blockOf(call)))
    if (!isFree(*guard))
      limit = guard;
    else if (dependsOnParameter(*guard))
      return nullptr;
  return limit;
}

bool isSteppedParameter(const Value &value) {
  return !isa<Argument>(value) && value.getType()->isIntegerTy() && dependsOnParameter(value);
}

bool isBoundedCounter(const PHINode &phi, const Shape &shape,
                      function_ref<bool(const Value &)> isFree) {
  const Cycle *loop = shape.cycles.getCycle(phi.getParent());
  return loop->isReducible() && loop->getHeader() == phi.getParent() &&
         Counter(phi, *loop, shape, isFree).isBounded();
}

} // namespace cleave
