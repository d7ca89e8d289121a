#include "colors/Tags.h"

#include "colors/Markers.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

using namespace PatternMatch;

class Tags {
public:
  explicit Tags(Function &function) : assumptions(function), dominators(function) {}

  /// What can stand for the instruction; null if nothing simpler can.
  Value *simplified(Instruction &instruction) {
    IRBuilder<> builder(&instruction);
    Value *inner = nullptr;
    CmpPredicate predicate;
    if (match(&instruction, m_Select(m_Value(inner), m_Zero(), m_One())) && isTag(instruction))
      return builder.CreateZExt(builder.CreateNot(inner), instruction.getType());
    if (match(&instruction, m_Select(m_Value(inner), m_One(), m_Zero())) && isTag(instruction))
      return builder.CreateZExt(inner, instruction.getType());
    if (!match(&instruction, m_ICmp(predicate, m_Value(inner), m_Zero())) ||
        !ICmpInst::isEquality(predicate))
      return nullptr;
    if (auto *address = dyn_cast<PtrToIntInst>(inner); address && inner->getType()->isIntegerTy(64))
      inner = address->getPointerOperand();
    if (!inner->getType()->isPointerTy())
      return nullptr;
    Value *isNull = nullTestOf(*inner, instruction);
    if (!isNull && inner != instruction.getOperand(0))
      return builder.CreateICmp(predicate, inner, Constant::getNullValue(inner->getType()));
    return isNull && predicate == ICmpInst::ICMP_NE ? builder.CreateNot(isNull) : isNull;
  }

private:
  static bool isTag(const Instruction &choice) {
    return choice.getType()->isIntegerTy() && !choice.getType()->isIntegerTy(1);
  }

  bool isNeverNull(const Value &pointer, const Instruction &at,
                   SmallPtrSetImpl<const Value *> &seen) {
    if (!seen.insert(&pointer).second ||
        isKnownNonZero(&pointer, {at.getDataLayout(), &dominators, &assumptions, &at}))
      return true;
    if (const auto *step = dyn_cast<GEPOperator>(&pointer))
      return step->isInBounds() && isNeverNull(*step->getPointerOperand(), at, seen);
    if (const auto *phi = dyn_cast<PHINode>(&pointer))
      return all_of(phi->incoming_values(), [&](const Use &choice) {
        return isNeverNull(*choice, *phi->getIncomingBlock(choice)->getTerminator(), seen);
      });
    return isa<Instruction>(pointer) && markerOf(cast<Instruction>(pointer)) == Marker::Place;
  }

  /// Whether the pointer is null, if the path alone decides that.
  Value *nullTestOf(Value &pointer, const Instruction &at) {
    LLVMContext &context = pointer.getContext();
    if (SmallPtrSet<const Value *, 8> seen; isNeverNull(pointer, at, seen))
      return ConstantInt::getFalse(context);
    auto *phi = dyn_cast<PHINode>(&pointer);
    if (!phi || !all_of(phi->incoming_values(), [&](const Use &choice) {
          SmallPtrSet<const Value *, 8> seen;
          return isa<ConstantPointerNull>(choice) ||
                 isNeverNull(*choice, *phi->getIncomingBlock(choice)->getTerminator(), seen);
        }))
      return nullptr;
    PHINode *isNull = PHINode::Create(Type::getInt1Ty(context), 2, "", phi->getIterator());
    for (const auto &[from, choice] : zip(phi->blocks(), phi->incoming_values()))
      isNull->addIncoming(ConstantInt::getBool(context, isa<ConstantPointerNull>(choice)), from);
    return isNull;
  }

  AssumptionCache assumptions;
  DominatorTree dominators;
};

/// A switch on a tag of one bit.
void branchOnBit(SwitchInst &choice) {
  Value *bit = nullptr;
  if (!match(choice.getCondition(), m_ZExt(m_Value(bit))) || !bit->getType()->isIntegerTy(1))
    return;
  const auto target = [&](uint64_t tag) {
    auto *type = cast<IntegerType>(choice.getCondition()->getType());
    return choice.findCaseValue(ConstantInt::get(type, tag))->getCaseSuccessor();
  };
  SmallVector<BasicBlock *> dropped(successors(&choice));
  if (target(0) == target(1))
    return;
  for (const uint64_t tag : {0, 1})
    dropped.erase(find(dropped, target(tag)));
  for (BasicBlock *block : dropped)
    block->removePredecessor(choice.getParent(), /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(&choice, BranchInst::Create(target(1), target(0), bit));
}

} // namespace

void exposeTags(Function &function) {
  Tags tags(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (Value *simpler =
            isa<ICmpInst, SelectInst>(instruction) ? tags.simplified(instruction) : nullptr) {
      instruction.replaceAllUsesWith(simpler);
      instruction.eraseFromParent();
    }
  for (BasicBlock &block : function)
    if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
      branchOnBit(*choice);
}

} // namespace cleave
