#include "split/Emitter.h"

#include "colors/HostFunctions.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/OwnCopies.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace cleave {
namespace {

/// What was promised of a whole function need not hold of a slice, or of a stand-in argument.
AttributeList withoutPromises(LLVMContext &context, AttributeList attributes, const Slice &slice) {
  AttributeMask ofFunction;
  for (const auto kind :
       {Attribute::Memory, Attribute::WillReturn, Attribute::MustProgress, Attribute::NoReturn,
        Attribute::NoSync, Attribute::NoCallback, Attribute::AllocSize, Attribute::Speculatable})
    ofFunction.addAttribute(kind);
  attributes = attributes.removeFnAttributes(context, ofFunction);
  if (!slice.returnsValue)
    attributes = attributes.removeAttributesAtIndex(context, AttributeList::ReturnIndex);
  for (const unsigned index : seq(attributes.getNumAttrSets()))
    if (!slice.runs[slice.instance->shape.parameterFor(index)])
      attributes = attributes.removeParamAttributes(context, index);
  return attributes;
}

/// Memory that the host filled may hold any bits, and an endless loop may be a guard.
void dropAssumptions(Instruction &instruction) {
  for (const unsigned kind : {LLVMContext::MD_range, LLVMContext::MD_noundef})
    instruction.setMetadata(kind, nullptr);
  if (isa<TruncInst>(instruction))
    instruction.dropPoisonGeneratingFlags();
  if (MDNode *loop = instruction.getMetadata(LLVMContext::MD_loop))
    instruction.setMetadata(LLVMContext::MD_loop,
                            makePostTransformationMetadata(instruction.getContext(), loop,
                                                           {"llvm.loop.mustprogress"}, {}));
}

/// A slice that reports a throw sets the byte that its last fixed parameter points to.
FunctionType *typeOf(const Slice &slice) {
  FunctionType *type = slice.instance->function().getFunctionType();
  SmallVector<Type *> parameters(type->params());
  if (slice.reportsThrow)
    parameters.push_back(PointerType::getUnqual(type->getContext()));
  return FunctionType::get(type->getReturnType(), parameters, type->isVarArg());
}

} // namespace

void zeroLocal(AllocaInst &local) {
  IRBuilder<> builder(local.getNextNode());
  Value *each = builder.getInt64(local.getDataLayout().getTypeAllocSize(local.getAllocatedType()));
  Value *count = builder.CreateZExtOrTrunc(local.getArraySize(), builder.getInt64Ty());
  builder.CreateMemSet(&local, builder.getInt8(0), builder.CreateMul(each, count),
                       local.getAlign());
}

/// Cuts a copy of the function down to one slice, and adds the slice's exchanges.
class Emitter::Body {
public:
  Body(Emitter &emitter, const Slice &slice)
      : emitter(emitter), slices(emitter.slices), slice(slice), instance(*slice.instance),
        shape(instance.shape), function(emitter.functionFor(instance, slice.partition)),
        builder(function.getContext()), channel(slices, slice.partition, builder),
        exchanges(slices, slice, copies, builder) {}

  void emit() {
    copyFunction();
    reroute();
    builder.SetInsertPoint(&function.front(), function.front().begin());
    for (const Value *value : make_first_range(slices.crossings(instance).values))
      if (isa<Argument>(value))
        exchanges.transfer(*value);
    for (const BlockId block : slice.kept.set_bits())
      for (const Instruction &original : *shape.blocks[block])
        emit(original);
    removeTheRest();
  }

private:
  [[nodiscard]] bool isEnclave() const { return slice.partition != host; }
  Instruction &copyOf(const Instruction &original) { return *places[shape.slot(original)]; }

  void copyFunction() {
    for (const auto &[original, copy] : zip(instance.function().args(), function.args()))
      copies[&original] = &copy;
    SmallVector<ReturnInst *, 1> returns;
    CloneFunctionInto(&function, &instance.function(), copies,
                      CloneFunctionChangeType::LocalChangesOnly, returns);
    function.setLinkage(Function::InternalLinkage);
    function.setAttributes(withoutPromises(function.getContext(), function.getAttributes(), slice));
    places.resize(shape.slotCount());
    for (const Instruction *original : shape.instructions)
      places[shape.slot(*original)] = cast<Instruction>(copies[original]);
    for (const BasicBlock *original : shape.blocks)
      blocks.push_back(cast<BasicBlock>(copies[original]));
    if (isEnclave())
      function.setPersonalityFn(nullptr);
    for (const BlockId block : seq<BlockId>(shape.hasUnwinding ? blocks.size() : 0))
      if (const Instruction &branch = shape.terminator(block);
          unwindingTestOf(branch) && shape.successors[block].size() == 1) {
        Instruction *jump = BranchInst::Create(blocks[shape.successors[block].front()]);
        ReplaceInstWithInst(&copyOf(branch), jump);
        places[shape.slot(branch)] = jump;
      }
  }

  /// Where a callee of an enclave's says that it left with an exception of the host's.
  AllocaInst *thrownFlag() {
    if (!flag) {
      IRBuilder<> atEntry(&function.front(), function.front().begin());
      atEntry.SetCurrentDebugLocation({});
      flag = atEntry.CreateAlloca(atEntry.getInt1Ty());
      atEntry.CreateStore(atEntry.getFalse(), flag);
    }
    return flag;
  }

  /// The call's `cleave.threw`, if that may be true.
  [[nodiscard]] const Instruction *testOf(const Instruction &call) const {
    const Instruction *threw = threwAfter(call);
    return threw && shape.operation(*threw).kind == Kind::Threw ? threw : nullptr;
  }

  /// Real unwinding is for the host's exceptions in the host, and an enclave's in that enclave.
  void limitUnwinding(const Instruction &original, CallInst &copy) const {
    if (const Instruction *threw = testOf(original);
        !threw || (isEnclave() && !instance.color(*threw)))
      copy.setDoesNotThrow();
  }

  /// Sends each jump straight to the next block that is kept.
  void reroute() {
    const auto isKeptBranch = [&](BlockId block) {
      return slice.kept[block] && shape.successors[block].size() > 1;
    };
    for (const BlockId block : slice.kept.set_bits())
      if (none_of(shape.predecessors[block], isKeptBranch))
        for (PHINode &phi : blocks[block]->phis())
          phi.removeIncomingValueIf([](unsigned) { return true; }, false);
    for (const BlockId block : slice.kept.set_bits()) {
      if (shape.successors[block].size() != 1)
        continue;
      const Route route = slice.routes[block];
      Instruction &jump = *blocks[block]->getTerminator();
      jump.replaceSuccessorWith(jump.getSuccessor(0),
                                route == Route{} ? newHalt() : blocks[route.block]);
      if (route == Route{})
        continue;
      for (const PHINode &phi : shape.blocks[route.block]->phis())
        cast<PHINode>(copyOf(phi))
            .addIncoming(MapValue(phi.getIncomingValueForBlock(shape.blocks[route.from]), copies,
                                  RF_NoModuleLevelChanges),
                         blocks[block]);
    }
  }

  BasicBlock *newHalt() {
    builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "halt", &function));
    channel.halt();
    return builder.CreateUnreachable()->getParent();
  }

  void emit(const Instruction &original) {
    Instruction &copy = copyOf(original);
    if (!isa<PHINode>(original)) {
      builder.SetInsertPoint(&copy);
      exchanges.tokensBefore(original);
      openEntries(original);
      exchanges.beforeJumpPoint(original);
      if (isa<ReturnInst>(original))
        exchanges.dropJumpPoints();
    }
    if (exchanges.bytes(original) || (!slice.isRun(original) && !original.isTerminator()))
      unwanted.push_back(&copy);
    else if (!isa<PHINode>(original))
      rewrite(original, copy);
    if (original.isTerminator())
      return;
    const Instruction *next = original.getNextNode();
    while (isa<PHINode>(next))
      next = next->getNextNode();
    builder.SetInsertPoint(&copyOf(*next));
    builder.SetCurrentDebugLocation(copy.getDebugLoc());
    exchanges.afterJumpPoint(original);
    exchanges.transfer(original);
  }

  void openEntries(const Instruction &original) {
    if (slice.opens.contains(&original))
      for (const Function *entry : instance.handovers.lookup(&original))
        builder.CreateStore(builder.getInt8(1), &emitter.openFlag(*entry, slice.partition));
  }

  void replace(Instruction &copy, Value *result) {
    if (!copy.getType()->isVoidTy())
      copy.replaceAllUsesWith(result);
    unwanted.push_back(&copy);
  }

  void rewrite(const Instruction &original, Instruction &copy) {
    const Kind kind = shape.operation(original).kind;
    if (mayUnwind(original))
      limitUnwinding(original, cast<CallInst>(copy));
    if (!isEnclave() && synchronizesHost(instance, original))
      channel.sync();
    if (is_contained({Kind::Classify, Kind::Declassify, Kind::Place}, kind))
      replace(copy, copy.getOperand(0));
    else if (isEnclave() && isPanicCount(original))
      replace(copy, panicCount(original));
    else if (markerOf(original) == Marker::Own)
      replace(copy, addressOfOwn(builder, copy));
    else if (markerOf(original) == Marker::Never)
      replace(copy, builder.getFalse());
    else if (kind == Kind::Call && !instance.isHostCall(original))
      call(original, cast<CallInst>(copy));
    else if (kind == Kind::Return && !slice.returnsValue && copy.getNumOperands() > 0)
      copy.setOperand(0, Constant::getNullValue(function.getReturnType()));
    else if (isa<UnreachableInst>(original) && copy.getParent() == thrown)
      returnEarly(copy);
    else if (isa<UnreachableInst>(original))
      channel.halt();
    else if (isEnclave())
      rewriteInEnclave(original, copy);
    else
      rewriteInHost(original, copy);
  }

  Constant *panicCount(const Instruction &at) {
    const auto count = builder.getInt64(instance.placement.isPanickingAt(at));
    auto *words = ConstantStruct::getAnon({count, builder.getInt64(0)});
    return new GlobalVariable(emitter.module, words->getType(), true, Function::PrivateLinkage,
                              words, "cleave.panics");
  }

  void returnEarly(Instruction &end) {
    Type *type = function.getReturnType();
    builder.CreateRet(type->isVoidTy() ? nullptr : Constant::getNullValue(type));
    unwanted.push_back(&end);
    function.setAttributes(function.getAttributes().removeAttributesAtIndex(
        function.getContext(), AttributeList::ReturnIndex));
  }

  /// A block with twins moves in two steps, with the enclaves told in between.
  void rewriteInHost(const Instruction &original, Instruction &copy) {
    auto *call = dyn_cast<CallInst>(&copy);
    if (markerOf(original) == Marker::Retire)
      replace(copy, channel.call("cleave_host_retire", builder.getVoidTy(),
                                 {copy.getOperand(0), copy.getOperand(1)}));
    else if (call && call->hasFnAttr(freesTwins) && call->getType()->isPointerTy())
      replace(copy,
              channel.call("cleave_host_regrow", builder.getPtrTy(),
                           {copy.getOperand(0), copy.getOperand(1),
                            call->arg_size() == 3 ? copy.getOperand(2) : builder.getInt64(1)}));
  }

  void rewriteInEnclave(const Instruction &original, Instruction &copy) {
    const Operation &operation = shape.operation(original);
    dropAssumptions(copy);
    if (operation.kind == Kind::Abort && !isa<IntrinsicInst>(original)) {
      channel.stop(isFailedAssertion(original) ? StopReason::FailedAssertion : StopReason::Abort);
      unwanted.push_back(&copy);
    } else if (operation.kind == Kind::Threw && !instance.color(original)) {
      replace(copy, builder.CreateLoad(builder.getInt1Ty(), thrownFlag()));
      builder.CreateStore(builder.getFalse(), thrownFlag());
    } else if (operation.kind == Kind::Resume && !instance.branchOver(original)) {
      builder.CreateStore(builder.getTrue(), function.getArg(function.arg_size() - 1));
      unwanted.push_back(&copy);
      thrown = copy.getParent();
    } else if (operation.kind == Kind::Random) {
      channel.random(copy.getOperand(0), copy.getOperand(1));
      unwanted.push_back(&copy);
    } else if (drawsHashKeys(original)) {
      drawRandomly(copy);
    } else if (operation.kind == Kind::Field) {
      const Field &field = slices.program.fields.fieldOf(original);
      Value *object = copy.getOperand(FieldOperand::object);
      replace(copy, instance.isHosts(*original.getOperand(FieldOperand::object))
                        ? emitter.twins.find(builder, field, original, object)
                        : builder.CreatePtrAdd(object, builder.getInt64(field.offset)));
    } else if (operation.kind == Kind::Mirror || markerOf(original) == Marker::Retire) {
      if (instance.mirroredIn(original))
        emitter.twins.mirror(builder, copy);
      unwanted.push_back(&copy);
    } else if (auto *local = dyn_cast<AllocaInst>(&copy)) {
      zeroLocal(*local);
    } else if (operation.has(LibraryFunction::Allocates)) {
      keepZeroed(cast<CallInst>(copy));
    } else if (const Value *pointer = operation.operand(Access::Callback)) {
      callBack(original, cast<CallInst>(copy), *pointer);
    } else if (original.isAtomic() && slices.mayBlock(slice.partition)) {
      channel.yield();
    }
  }

  void drawRandomly(Instruction &copy) {
    Type *type = copy.getType();
    Value *bytes = IRBuilder<>(&function.front(), function.front().begin()).CreateAlloca(type);
    channel.random(bytes, builder.getInt64(function.getDataLayout().getTypeAllocSize(type)));
    replace(copy, builder.CreateLoad(type, bytes));
  }

  /// The runtime zeroes every allocation; this stops LLVM from assuming that it does not.
  void keepZeroed(CallInst &allocation) {
    allocation.removeFnAttr(Attribute::Builtin);
    if (allocation.getCalledFunction()->getName() == "malloc")
      replace(allocation, channel.call("calloc", allocation.getType(),
                                       {builder.getInt64(1), allocation.getArgOperand(0)}));
    else if (allocation.getCalledFunction()->getName() != "calloc")
      allocation.addFnAttr(Attribute::NoBuiltin);
  }

  void callBack(const Instruction &original, CallInst &copy, const Value &pointer) {
    Use &operand = copy.getArgOperandUse(find(original.operands(), &pointer)->getOperandNo());
    Value *chosen = ConstantPointerNull::get(builder.getPtrTy());
    for (const Instance *callee : instance.calleesOf(original))
      chosen = builder.CreateSelect(builder.CreateICmpEQ(operand, &addressOf(callee->function())),
                                    &emitter.functionFor(*callee, slice.partition), chosen);
    operand.set(chosen);
  }

  CallInst *callSlice(const Instance &callee, CallInst &copy) {
    const Slice &inner = slices.of(callee, slice.partition);
    const Crossings &crossings = slices.crossings(callee);
    if (!isEnclave() && crossings.isPlain && crossings.callsOut)
      channel.sync();
    auto *call = cast<CallInst>(builder.Insert(copy.clone()));
    call->setCalledFunction(&emitter.functionFor(callee, slice.partition));
    call->setAttributes(withoutPromises(call->getContext(), call->getAttributes(), inner));
    for (Use &argument : call->args())
      if (!inner.runs[callee.shape.parameterFor(argument.getOperandNo())])
        argument.set(Constant::getNullValue(argument->getType()));
    return inner.reportsThrow ? withThrownFlag(*call) : call;
  }

  CallInst *withThrownFlag(CallInst &call) {
    Function &callee = *cast<Function>(call.getCalledOperand());
    const AttributeList attributes = call.getAttributes();
    SmallVector<Value *> arguments(call.args());
    auto ofArguments = map_to_vector(
        seq(call.arg_size()), [&](unsigned index) { return attributes.getParamAttrs(index); });
    arguments.insert(arguments.begin() + callee.arg_size() - 1, thrownFlag());
    ofArguments.insert(ofArguments.begin() + callee.arg_size() - 1, AttributeSet());
    CallInst *flagged = builder.CreateCall(&callee, arguments);
    flagged->setCallingConv(call.getCallingConv());
    flagged->setAttributes(
        AttributeList::get(call.getContext(), attributes.getFnAttrs(), {}, ofArguments));
    call.eraseFromParent();
    return flagged;
  }

  /// The C++ library's own exceptions have real addresses in their virtual tables. A name is data,
  /// which cannot be run.
  [[nodiscard]] bool mayCallWhat(const CallBase &call) const {
    Type *pointer = PointerType::getUnqual(call.getContext());
    return instance.color(*call.getCalledOperand()) && call.doesNotThrow() &&
           languageOf(shape.function) == Language::Cxx &&
           call.getFunctionType() == FunctionType::get(pointer, pointer, false);
  }

  /// A call through a pointer becomes a choice among direct calls: to a partition the address of a
  /// function is only a name, so nothing can send an enclave to code that was not checked for it.
  void call(const Instruction &original, CallInst &copy) {
    const ArrayRef<Instance *> callees = instance.calleesOf(original);
    if (cast<CallBase>(original).getCalledFunction())
      return replace(copy, callSlice(*callees.front(), copy));
    BasicBlock *test = copy.getParent();
    BasicBlock *done = SplitBlock(test, &copy);
    test->getTerminator()->eraseFromParent();
    PHINode *result = nullptr;
    const bool mayBeStandard = mayCallWhat(cast<CallBase>(original));
    if (!copy.getType()->isVoidTy() && (!callees.empty() || mayBeStandard))
      result = PHINode::Create(copy.getType(), callees.size(), "", done->begin());
    for (const Instance *callee : callees) {
      BasicBlock *match = BasicBlock::Create(function.getContext(), "", &function);
      builder.SetInsertPoint(test);
      test = BasicBlock::Create(function.getContext(), "", &function);
      builder.CreateCondBr(
          builder.CreateICmpEQ(copy.getCalledOperand(), &addressOf(callee->function())), match,
          test);
      builder.SetInsertPoint(match);
      Value *returned = callSlice(*callee, copy);
      builder.CreateBr(done);
      if (result)
        result->addIncoming(returned, match);
    }
    builder.SetInsertPoint(test);
    if (mayBeStandard) {
      result->addIncoming(builder.Insert(copy.clone()), test);
      builder.CreateBr(done);
    } else {
      channel.stop(StopReason::Abort);
      builder.CreateUnreachable();
    }
    replace(copy, result || copy.getType()->isVoidTy() ? cast_if_present<Value>(result)
                                                       : PoisonValue::get(copy.getType()));
  }

  void removeTheRest() {
    for (const BlockId block : seq<BlockId>(blocks.size()))
      if (!slice.kept[block])
        for (Instruction &instruction : *blocks[block]) {
          // LLVM would keep them under the block's address, for the next block that has it.
          instruction.dropDbgRecords();
          unwanted.push_back(&instruction);
        }
    for (Instruction *instruction : unwanted)
      instruction->dropAllReferences();
    for (Instruction *instruction : unwanted) {
      require(instruction->use_empty(), "a slice has every value that it uses");
      instruction->eraseFromParent();
    }
    for (const BlockId block : seq<BlockId>(blocks.size()))
      if (!slice.kept[block])
        blocks[block]->eraseFromParent();
    // An uninitialised local is zero, alike in every partition, and not what a register last held.
    for (Instruction &instruction : instructions(function))
      for (Use &operand : instruction.operands())
        if (isa<UndefValue>(operand))
          operand.set(Constant::getNullValue(operand->getType()));
  }

  Emitter &emitter;
  const Slices &slices;
  const Slice &slice;
  const Instance &instance;
  const Shape &shape;
  Function &function;
  /// The partition's value for each of the instance's; it follows replacements.
  ValueToValueMapTy copies;
  /// By slot and by block: the first copy, which marks the place.
  std::vector<Instruction *> places;
  std::vector<BasicBlock *> blocks;
  std::vector<Instruction *> unwanted;
  AllocaInst *flag = nullptr;
  /// The block that reports a throw.
  BasicBlock *thrown = nullptr;
  IRBuilder<> builder;
  Channel channel;
  Exchanges exchanges;
};

Emitter::Emitter(const Slices &slices, Module &module)
    : slices(slices), module(module), twins(slices.program, module) {
  std::vector<const Slice *> emitted;
  for (const Instance *instance : slices.program.instances)
    for (const Color partition : concat<const Color>(ArrayRef(host), slices.enclaves)) {
      const Slice &slice = slices.of(*instance, partition);
      if (!slice.used || (partition == host && slices.crossings(*instance).isPlain))
        continue;
      const Function &original = instance->function();
      Function *function = Function::Create(
          typeOf(slice), Function::InternalLinkage,
          original.getName() + "." + slices.program.colors.name(partition), module);
      functions[&slice] = function;
      partitions[function] = partition;
      emitted.push_back(&slice);
    }
  for (const Slice *slice : emitted)
    Body(*this, *slice).emit();
}

Function &Emitter::functionFor(const Instance &instance, Color partition) const {
  if (partition == host && slices.crossings(instance).isPlain)
    return const_cast<Function &>(instance.function());
  return *functions.at(&slices.of(instance, partition));
}

std::optional<Color> Emitter::partitionOf(const Function &function) const {
  const auto found = partitions.find(&function);
  return found == partitions.end() ? std::nullopt : std::optional(found->second);
}

GlobalVariable &Emitter::openFlag(const Function &entry, Color enclave) {
  GlobalVariable *&flag = flags[{&entry, enclave}];
  if (!flag) {
    Type *byte = Type::getInt8Ty(module.getContext());
    flag = new GlobalVariable(module, byte, false, Function::InternalLinkage,
                              Constant::getNullValue(byte), entry.getName() + ".open");
  }
  return *flag;
}

} // namespace cleave
