#include "colors/Unwinding.h"

#include "colors/Failures.h"
#include "colors/Library.h"
#include "colors/Markers.h"
#include "support/Origins.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace cleave {
namespace {

constexpr StringLiteral bundleName = "cleave.unwinds";

using Blocks = SmallPtrSet<const BasicBlock *, 16>;

Type *exceptionType(IRBuilder<> &builder) {
  return StructType::get(builder.getPtrTy(), builder.getInt32Ty());
}

void ensurePersonality(Function &function) {
  if (function.hasPersonalityFn())
    return;
  Module &module = *function.getParent();
  auto *type = FunctionType::get(Type::getInt32Ty(module.getContext()), true);
  StringRef name = "__gcc_personality_v0";
  if (!isC(function))
    name = languageOf(function) == Language::Rust ? "rust_eh_personality" : "__gxx_personality_v0";
  function.setPersonalityFn(cast<Constant>(module.getOrInsertFunction(name, type).getCallee()));
}

bool endsOnPurpose(const BasicBlock &block) {
  if (!isa<UnreachableInst>(block.getTerminator()))
    return isa<ReturnInst>(block.getTerminator());
  const auto *last = dyn_cast_if_present<CallBase>(block.getTerminator()->getPrevNode());
  return last && last->doesNotThrow() && !isAbort(*last) && !isFailure(*last);
}

/// The blocks that only an exception leads to, and after which the program does not go on.
Blocks findCleanups(const Function &function) {
  Blocks usual;
  SmallVector<const BasicBlock *> pending{&function.front()};
  while (!pending.empty())
    if (const BasicBlock *block = pending.pop_back_val();
        !block->isLandingPad() && usual.insert(block).second)
      append_range(pending, successors(block));
  df_iterator_default_set<const BasicBlock *> goOn;
  for (const BasicBlock &block : function)
    if (usual.contains(&block) || endsOnPurpose(block))
      for ([[maybe_unused]] const BasicBlock *earlier : inverse_depth_first_ext(&block, goOn))
        ;
  Blocks cleanups;
  for (const BasicBlock &block : function)
    if (!goOn.contains(&block))
      cleanups.insert(&block);
  return cleanups;
}

/// Whether a handler's own `throw` lies ahead, which is checked like any other.
bool leadsToThrow(const BasicBlock &start) {
  SetVector<const BasicBlock *> ahead;
  ahead.insert(&start);
  for (size_t next = 0; next < ahead.size(); ++next)
    for (const BasicBlock *block : successors(ahead[next]))
      if (!block->isLandingPad())
        ahead.insert(block);
  return any_of(ahead, [](const BasicBlock *block) {
    return any_of(*block, [](const Instruction &each) {
      return isa<CallBase>(each) && throwsItself(cast<CallBase>(each));
    });
  });
}

void addEscapeTests(Function &function, const Blocks &cleanups) {
  SmallSetVector<std::pair<BasicBlock *, BasicBlock *>, 4> edges;
  for (BasicBlock &block : function)
    for (BasicBlock *next : successors(&block))
      if (!cleanups.contains(&block) && cleanups.contains(next) && !next->isLandingPad() &&
          !isa<UnreachableInst>(next->front()) && !leadsToThrow(*next))
        edges.insert({&block, next});
  for (const auto &[from, to] : edges) {
    BasicBlock *gate = SplitBlockPredecessors(to, from, "");
    BasicBlock *uncaught = BasicBlock::Create(function.getContext(), "", &function);
    gate->getTerminator()->eraseFromParent();
    IRBuilder<> builder(gate);
    builder.SetCurrentDebugLocation(from->getTerminator()->getDebugLoc());
    builder.CreateCondBr(createMarker(builder, Marker::Escapes, builder.getInt1Ty(), {}), to,
                         uncaught);
    builder.SetInsertPoint(uncaught);
    callNamed(builder, "abort", builder.getVoidTy(), {});
    builder.CreateUnreachable();
  }
}

/// Makes the call go on to `pad` if it throws, and returns the block that leads there.
BasicBlock *branchAfter(CallInst &call, BasicBlock &pad, Handling handling,
                        ArrayRef<Value *> clauses) {
  IRBuilder<> builder(&call);
  SmallVector<Value *> operands{builder.getInt8(uint8_t(handling))};
  append_range(operands, clauses);
  CallBase *marked =
      CallBase::addOperandBundle(&call, call.getContext().getOrInsertBundleTag(bundleName)->second,
                                 OperandBundleDef(bundleName.str(), operands), call.getIterator());
  marked->copyMetadata(call);
  cast<CallInst>(marked)->setTailCallKind(CallInst::TCK_None);
  call.replaceAllUsesWith(marked);
  call.eraseFromParent();

  BasicBlock *block = marked->getParent();
  BasicBlock *rest = SplitBlock(block, marked->getNextNode());
  block->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(block);
  builder.CreateCondBr(createMarker(builder, Marker::Threw, builder.getInt1Ty(), {}), &pad, rest);
  return block;
}

void lowerInvoke(InvokeInst &invoke, Handling handling) {
  BasicBlock *block = invoke.getParent();
  BasicBlock *pad = invoke.getUnwindDest();
  const SmallVector<Value *> clauses(invoke.getLandingPadInst()->operand_values());
  CallInst *call = createCallMatchingInvoke(&invoke);
  call->insertBefore(invoke.getIterator());
  invoke.replaceAllUsesWith(call);
  IRBuilder<>(&invoke).CreateBr(invoke.getNormalDest());
  invoke.eraseFromParent();
  require(branchAfter(*call, *pad, handling, clauses) == block, "a pad's phis still hold");
}

Handling handlingAt(const InvokeInst &invoke, const Blocks &cleanups, const Throwers &throwers) {
  if (cleanups.contains(invoke.getUnwindDest()))
    return Handling::Cleanup;
  for (const ThrownType type : throwers.within(invoke))
    for (const Value *clause : invoke.getLandingPadInst()->operand_values())
      if (mayCatch(*clause, type, *invoke.getModule()))
        return Handling::Anywhere;
  return Handling::ByHost;
}

Instruction &resumeWith(IRBuilder<> &builder, Value *exception) {
  CallInst *resume = createMarker(builder, Marker::Resume, builder.getVoidTy(), exception);
  builder.CreateUnreachable();
  return *resume;
}

/// Says in `threw` and `landed` how the call ended, and goes on in the same place either way.
void raiseCall(CallInst &marked, AllocaInst &threw, AllocaInst &landed) {
  const SmallVector<Value *> clauses(clausesOf(marked));
  auto *call = cast<CallInst>(CallBase::removeOperandBundle(
      &marked, marked.getContext().getOrInsertBundleTag(bundleName)->second, marked.getIterator()));
  call->copyMetadata(marked);
  marked.replaceAllUsesWith(call);
  marked.eraseFromParent();
  if (call->doesNotThrow())
    return;
  Function &function = *call->getFunction();
  ensurePersonality(function);
  BasicBlock *join = SplitBlock(call->getParent(), call->getNextNode());
  BasicBlock *pad = BasicBlock::Create(function.getContext(), "", &function);
  IRBuilder<> builder(pad);
  builder.SetCurrentDebugLocation(call->getDebugLoc());
  LandingPadInst *exception = builder.CreateLandingPad(exceptionType(builder), clauses.size());
  exception->setCleanup(true);
  for (Value *clause : clauses)
    exception->addClause(cast<Constant>(clause));
  builder.CreateStore(exception, &landed);
  builder.CreateStore(builder.getTrue(), &threw);
  builder.CreateBr(join);

  BasicBlock *block = call->getParent();
  BasicBlock *returned = changeToInvokeAndSplitBasicBlock(call, pad);
  Instruction *result = block->getTerminator();
  if (result->use_empty())
    return;
  PHINode *either = PHINode::Create(result->getType(), 2, "", join->begin());
  result->replaceAllUsesWith(either);
  either->addIncoming(result, returned);
  either->addIncoming(Constant::getNullValue(result->getType()), pad);
}

void raiseMarker(Instruction &marker, AllocaInst &threw, AllocaInst &landed) {
  IRBuilder<> builder(&marker);
  switch (markerOf(marker)) {
  case Marker::Threw:
    marker.replaceAllUsesWith(builder.CreateLoad(builder.getInt1Ty(), &threw));
    builder.CreateStore(builder.getFalse(), &threw);
    break;
  case Marker::Landed:
    marker.replaceAllUsesWith(builder.CreateLoad(marker.getType(), &landed));
    break;
  case Marker::Escapes:
    marker.replaceAllUsesWith(builder.getTrue());
    break;
  default:
    ensurePersonality(*marker.getFunction());
    changeToUnreachable(marker.getNextNode());
    ReplaceInstWithInst(marker.getNextNode(), ResumeInst::Create(marker.getOperand(0)));
  }
  marker.eraseFromParent();
}

bool isUnwindingMarker(const Instruction &instruction) {
  return is_contained({Marker::Threw, Marker::Landed, Marker::Escapes, Marker::Resume},
                      markerOf(instruction));
}

} // namespace

void lowerUnwinding(Function &function, const Throwers &throwers) {
  const bool mayBeLeft = !function.doesNotThrow() && !isC(function);
  if (!mayBeLeft && !function.hasPersonalityFn())
    return;
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator());
        invoke && (invoke->doesNotThrow() || invoke->isInlineAsm()))
      changeToCall(invoke);
  EliminateUnreachableBlocks(function);

  const Blocks cleanups = findCleanups(function);
  addEscapeTests(function, cleanups);
  SmallVector<std::pair<InvokeInst *, Handling>> invokes;
  SmallVector<CallInst *> calls;
  SmallVector<Instruction *> pads;
  SmallVector<Instruction *> resumes;
  for (Instruction &instruction : instructions(function))
    if (auto *invoke = dyn_cast<InvokeInst>(&instruction))
      invokes.emplace_back(invoke, handlingAt(*invoke, cleanups, throwers));
    else if (auto *call = dyn_cast<CallInst>(&instruction);
             call && !function.doesNotThrow() && !call->doesNotThrow() && !call->isInlineAsm() &&
             !isa<IntrinsicInst>(call) && markerOf(*call) == Marker::None)
      calls.push_back(call);
    else if (isa<LandingPadInst>(instruction))
      pads.push_back(&instruction);
    else if (isa<ResumeInst>(instruction))
      resumes.push_back(&instruction);

  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  PHINode *leaving = builder.CreatePHI(exceptionType(builder), resumes.size() + 1);
  resumeWith(builder, leaving);
  BasicBlock *commonPad = BasicBlock::Create(function.getContext(), "", &function);
  builder.SetInsertPoint(commonPad);
  leaving->addIncoming(createMarker(builder, Marker::Landed, leaving->getType(), {}), commonPad);
  builder.CreateBr(leaving->getParent());
  for (Instruction *resume : resumes) {
    leaving->addIncoming(resume->getOperand(0), resume->getParent());
    ReplaceInstWithInst(resume, BranchInst::Create(leaving->getParent()));
  }
  for (const auto &[invoke, handling] : invokes)
    lowerInvoke(*invoke, handling);
  for (CallInst *call : calls)
    branchAfter(*call, *commonPad, Handling::Cleanup, {});
  for (Instruction *pad : pads) {
    builder.SetInsertPoint(pad);
    pad->replaceAllUsesWith(createMarker(builder, Marker::Landed, pad->getType(), {}));
    pad->eraseFromParent();
  }
  EliminateUnreachableBlocks(function);
}

void raiseUnwinding(Function &function) {
  SmallVector<CallInst *> calls;
  SmallVector<Instruction *> markers;
  for (Instruction &instruction : instructions(function))
    if (mayUnwind(instruction))
      calls.push_back(cast<CallInst>(&instruction));
    else if (isUnwindingMarker(instruction))
      markers.push_back(&instruction);
  if (calls.empty() && markers.empty())
    return;
  IRBuilder<> builder(&function.front(), function.front().begin());
  builder.SetCurrentDebugLocation({});
  AllocaInst *threw = builder.CreateAlloca(builder.getInt1Ty());
  AllocaInst *landed = builder.CreateAlloca(exceptionType(builder));
  builder.CreateStore(builder.getFalse(), threw);
  for (CallInst *call : calls)
    raiseCall(*call, *threw, *landed);
  for (Instruction *marker : markers)
    raiseMarker(*marker, *threw, *landed);
  DominatorTree dominators(function);
  PromoteMemToReg({threw, landed}, dominators);
}

bool mayUnwind(const Instruction &call) {
  return isa<CallInst>(call) && cast<CallInst>(call).getOperandBundle(bundleName);
}

Handling handlingOf(const CallBase &call) {
  return Handling(cast<ConstantInt>(call.getOperandBundle(bundleName)->Inputs[0])->getZExtValue());
}

ArrayRef<Use> clausesOf(const CallBase &call) {
  return call.getOperandBundle(bundleName)->Inputs.drop_front();
}

/// Later passes may put instructions between the two, though no branch.
const CallBase &callBefore(const Instruction &threw) {
  const Instruction *call = &threw;
  while (!mayUnwind(*call))
    call = call->getPrevNode();
  return cast<CallBase>(*call);
}

const Instruction *threwAfter(const Instruction &call) {
  const Instruction *threw = mayUnwind(call) ? &call : nullptr;
  while (threw && markerOf(*threw) != Marker::Threw)
    threw = threw->getNextNode();
  return threw;
}

const Instruction *unwindingTestOf(const Instruction &terminator) {
  const auto *branch = dyn_cast<BranchInst>(&terminator);
  const auto *test =
      branch && branch->isConditional() ? dyn_cast<Instruction>(branch->getCondition()) : nullptr;
  return test && isUnwindingMarker(*test) ? test : nullptr;
}

Instruction &addCleanup(CallInst &call) {
  IRBuilder<> builder(BasicBlock::Create(call.getContext(), "", call.getFunction()));
  branchAfter(call, *builder.GetInsertBlock(), Handling::Cleanup, {});
  return resumeWith(builder, createMarker(builder, Marker::Landed, exceptionType(builder), {}));
}

} // namespace cleave
