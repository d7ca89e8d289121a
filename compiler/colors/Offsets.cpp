//   %p = phi(%base, gep %p, 4); icmp eq %p, (gep %base, 16)   =>   %i = phi(0, %i + 4); icmp eq %i,
//   16
#include "colors/Offsets.h"

#include <llvm/Analysis/Utils/Local.h>

namespace cleave {
namespace {

/// The one pointer from which both are stepped, if they are.
Value *commonBase(ICmpInst &test, const DominatorTree &dominators) {
  SetVector<Value *> pointers(from_range, test.operand_values());
  SmallVector<Value *> bases;
  for (size_t next = 0; next < pointers.size(); ++next)
    if (auto *step = dyn_cast<GEPOperator>(pointers[next]))
      pointers.insert(step->getPointerOperand());
    else if (auto *phi = dyn_cast<PHINode>(pointers[next]))
      pointers.insert_range(phi->incoming_values());
    else
      bases.push_back(pointers[next]);
  // Otherwise a phi could hold a pointer into the base of an earlier round.
  const auto followsBase = [&](const Value *pointer) {
    const auto *phi = dyn_cast<PHINode>(pointer);
    const auto *base = dyn_cast<Instruction>(bases.front());
    return !phi || !base || dominators.dominates(base, phi->getParent());
  };
  return bases.size() == 1 && all_of(pointers, followsBase) ? bases.front() : nullptr;
}

class Offsets {
public:
  explicit Offsets(Function &function) : layout(function.getDataLayout()) {}

  Value *of(Value *pointer) {
    if (Value *known = offsets.lookup(pointer))
      return known;
    IRBuilder<> builder(pointer->getContext());
    if (auto *instruction = dyn_cast<Instruction>(pointer);
        instruction && !instruction->isTerminator())
      builder.SetInsertPoint(instruction);
    if (auto *phi = dyn_cast<PHINode>(pointer)) {
      PHINode *offset = builder.CreatePHI(builder.getInt64Ty(), phi->getNumIncomingValues());
      offsets[pointer] = offset;
      for (const auto &[from, value] : zip(phi->blocks(), phi->incoming_values()))
        offset->addIncoming(of(value), from);
      return offset;
    }
    auto *step = dyn_cast<GEPOperator>(pointer);
    if (!step)
      return builder.getInt64(0);
    Value *start = of(step->getPointerOperand());
    if (Value *known = offsets.lookup(pointer))
      return known;
    return offsets[pointer] = builder.CreateAdd(start, emitGEPOffset(&builder, layout, step));
  }

private:
  const DataLayout &layout;
  DenseMap<Value *, Value *> offsets;
};

} // namespace

void compareOffsets(Function &function) {
  const DominatorTree dominators(function);
  SmallVector<ICmpInst *> tests;
  for (Instruction &instruction : instructions(function))
    if (auto *test = dyn_cast<ICmpInst>(&instruction);
        test && test->isEquality() && test->getOperand(0)->getType()->isPointerTy() &&
        any_of(test->operands(), IsaPred<PHINode, GetElementPtrInst>) &&
        commonBase(*test, dominators))
      tests.push_back(test);
  Offsets offsets(function);
  for (ICmpInst *test : tests) {
    Value *left = offsets.of(test->getOperand(0));
    Value *right = offsets.of(test->getOperand(1));
    test->replaceAllUsesWith(IRBuilder<>(test).CreateICmp(test->getPredicate(), left, right));
    test->eraseFromParent();
  }
}

} // namespace cleave
