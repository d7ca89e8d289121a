// The rewrites of control flow that Normalize.h describes.
#include "colors/Library.h"
#include "colors/Normalize.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace cleave {
namespace {

SmallVector<BasicBlock *> blocksOf(Function &function) {
  return SmallVector<BasicBlock *>(make_pointer_range(function));
}

/// A label's address becomes a byte of a constant, which means the same in every partition.
void lowerComputedGotos(Function &function) {
  SmallSetVector<BasicBlock *, 8> labels;
  SmallVector<IndirectBrInst *> jumps;
  for (BasicBlock &block : function)
    if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator())) {
      jumps.push_back(jump);
      labels.insert_range(jump->successors());
    }
  if (jumps.empty())
    return;

  IRBuilder<> builder(function.getContext());
  auto *type = ArrayType::get(builder.getInt8Ty(), labels.size());
  auto *bytes = new GlobalVariable(*function.getParent(), type, true, Function::PrivateLinkage,
                                   Constant::getNullValue(type), "cleave.labels");
  for (const auto &[index, label] : enumerate(labels))
    if (BlockAddress *address = BlockAddress::lookup(label)) {
      address->replaceAllUsesWith(builder.CreateConstGEP1_64(builder.getInt8Ty(), bytes, index));
      address->destroyConstant();
    }
  for (IndirectBrInst *jump : jumps) {
    BasicBlock *nowhere = BasicBlock::Create(function.getContext(), "", &function);
    IRBuilder<>(nowhere).CreateUnreachable();
    builder.SetInsertPoint(jump);
    SwitchInst *choice = builder.CreateSwitch(
        builder.CreatePtrDiff(builder.getInt8Ty(), jump->getAddress(), bytes), nowhere);
    for (const auto &[index, label] : enumerate(labels))
      if (is_contained(jump->successors(), label))
        choice->addCase(builder.getInt64(index), label);
    jump->eraseFromParent();
  }
}

/// Lets the predecessors of a block that only tests a phi take that branch themselves.
bool threadThrough(BasicBlock &block) {
  auto *phi = dyn_cast<PHINode>(&block.front());
  auto *branch = phi ? dyn_cast<BranchInst>(phi->getNextNode()) : nullptr;
  if (!branch || !branch->isConditional() || branch->getCondition() != phi || !phi->hasOneUse() ||
      any_of(branch->successors(), [](BasicBlock *next) { return isa<PHINode>(next->front()); }))
    return false;
  bool changed = false;
  for (unsigned index = phi->getNumIncomingValues(); index-- > 0;) {
    auto *before = dyn_cast<BranchInst>(phi->getIncomingBlock(index)->getTerminator());
    Value *value = phi->getIncomingValue(index);
    if (const auto *known = dyn_cast<ConstantInt>(value); known && before) {
      before->replaceSuccessorWith(&block, branch->getSuccessor(known->isOne() ? 0 : 1));
    } else if (before && before->isUnconditional()) {
      auto *copy = cast<BranchInst>(branch->clone());
      copy->setCondition(value);
      ReplaceInstWithInst(before, copy);
    } else {
      continue;
    }
    phi->removeIncomingValue(index, /*DeletePHIIfEmpty=*/false);
    changed = true;
  }
  return changed;
}

void mergeReturns(Function &function) {
  SmallVector<ReturnInst *> returns;
  for (BasicBlock &block : function) {
    if (CallInst *call = block.getTerminatingMustTailCall())
      call->setTailCallKind(CallInst::TCK_Tail);
    if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()))
      returns.push_back(exit);
  }
  if (returns.size() < 2)
    return;
  BasicBlock *merged = BasicBlock::Create(function.getContext(), "", &function);
  IRBuilder<> builder(merged);
  builder.SetCurrentDebugLocation(returns.back()->getDebugLoc());
  Type *type = function.getReturnType();
  PHINode *result = type->isVoidTy() ? nullptr : builder.CreatePHI(type, returns.size());
  builder.CreateRet(result);
  for (ReturnInst *exit : returns) {
    if (result)
      result->addIncoming(exit->getReturnValue(), exit->getParent());
    ReplaceInstWithInst(exit, BranchInst::Create(merged));
  }
}

/// Clang lets control run on after `__builtin_trap`.
void endAtAbort(BasicBlock &block) {
  const auto abort = find_if(block, isAbort);
  if (abort != block.end() && !abort->isTerminator())
    changeToUnreachable(abort->getNextNode());
}

/// `assert(blue && red)` has one failure block, but each enclave needs its own.
void unshareAbort(BasicBlock &block) {
  if (!isAbort(block.front()) || !isa<UnreachableInst>(block.front().getNextNode()))
    return;
  const SmallSetVector<BasicBlock *, 4> sources(pred_begin(&block), pred_end(&block));
  for (BasicBlock *source : sources) {
    ValueToValueMapTy unused;
    source->getTerminator()->replaceSuccessorWith(
        &block, CloneBasicBlock(&block, unused, "", block.getParent()));
  }
}

/// Closing loops leaves phis that choose nothing, which a secret branch would make secret.
bool removeIdlePhis(BasicBlock &block, LoopInfo &loops) {
  bool changed = EliminateDuplicatePHINodes(&block);
  for (PHINode &phi : make_early_inc_range(block.phis()))
    if (auto *only = dyn_cast_if_present<Instruction>(phi.hasConstantValue());
        only && only->getParent() != &block && loops.replacementPreservesLCSSAForm(&phi, only)) {
      phi.replaceAllUsesWith(only);
      phi.eraseFromParent();
      changed = true;
    }
  return changed;
}

/// A loop's way out to a panic would otherwise compute, perhaps under a secret branch, with all the
/// host's values that the clean-up needs.
void reopenLoopsAtFailures(Function &function) {
  SetVector<const BasicBlock *> returning;
  for (const BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      returning.insert(&block);
  for (size_t next = 0; next < returning.size(); ++next)
    for (const BasicBlock *before : predecessors(returning[next]))
      if (const Instruction *last = before->getTerminator();
          !unwindingTestOf(*last) || last->getSuccessor(0) != returning[next])
        returning.insert(before);
  for (BasicBlock &block : function)
    if (!returning.contains(&block) && block.getSinglePredecessor())
      FoldSingleEntryPHINodes(&block);
}

} // namespace

void simplifyControlFlow(Function &function) {
  lowerComputedGotos(function);
  for_each(function, endAtAbort);
  for (bool changed = true; std::exchange(changed, false);)
    for (BasicBlock &block : function)
      changed |= threadThrough(block);
  EliminateUnreachableBlocks(function);
  mergeReturns(function);
}

void isolateBranches(Function &function) {
  for (BasicBlock *block : blocksOf(function)) {
    unshareAbort(*block);
    // A branch whose successors are all one block chooses nothing.
    if (block->getUniqueSuccessor() && !block->getSingleSuccessor())
      ConstantFoldTerminator(block);
  }
  EliminateUnreachableBlocks(function);
  SplitAllCriticalEdges(function, CriticalEdgeSplittingOptions().setMergeIdenticalEdges());
  for (BasicBlock *block : blocksOf(function)) {
    Instruction *terminator = block->getTerminator();
    if (terminator->getNumSuccessors() > 1 && !isa<CallBase>(terminator))
      SplitBlock(block, terminator);
  }
  const DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (Loop *loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
  for (bool changed = true; std::exchange(changed, false);)
    for (BasicBlock &block : function)
      changed |= removeIdlePhis(block, loops);
  if (!isC(function))
    reopenLoopsAtFailures(function);
}

} // namespace cleave
