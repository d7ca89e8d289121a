#include "split/Entries.h"

#include "colors/Markers.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Transforms/Utils/Cloning.h>

namespace cleave {
namespace {

/// The next entry in turn may not start until this one has run to its end, so the host says when.
bool reportsItsEnd(const Function &function, const Entry &entry) {
  return entry.opening == Entry::Opening::InTurn && !isMain(function);
}

/// Makes the function run its host slice, and returns the places where it then ends.
SmallVector<ReturnInst *, 1> runSlice(Function &function, Function &slice, bool mayThrow,
                                      IRBuilder<> &builder) {
  SmallVector<ReturnInst *, 1> returns;
  clearBody(function, builder);
  if (!function.isVarArg()) {
    CallInst *call =
        builder.CreateCall(&slice, SmallVector<Value *>(make_pointer_range(function.args())));
    call->setAttributes(slice.getAttributes().removeFnAttributes(builder.getContext()));
    call->setCallingConv(slice.getCallingConv());
    returns.push_back(builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call));
    if (mayThrow)
      addCleanup(*call);
    return returns;
  }
  // Variable arguments cannot be passed on, so it becomes a copy of the slice.
  function.front().eraseFromParent();
  const auto visibility = function.getVisibility();
  const bool isLocal = function.isDSOLocal();
  ValueToValueMapTy copies;
  for (const auto &[theirs, ours] : zip(slice.args(), function.args()))
    copies[&theirs] = &ours;
  CloneFunctionInto(&function, &slice, copies, CloneFunctionChangeType::LocalChangesOnly, returns);
  function.setVisibility(visibility);
  function.setDSOLocal(isLocal);
  return returns;
}

} // namespace

void clearBody(Function &function, IRBuilder<> &builder) {
  const auto linkage = function.getLinkage();
  function.deleteBody();
  function.setLinkage(linkage);
  function.removeFnAttr(Attribute::Memory);
  builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "", &function));
}

Function &buildGate(Emitter &emitter, Color enclave) {
  const Slices &slices = emitter.slices;
  LLVMContext &context = emitter.module.getContext();
  IRBuilder<> builder(context);
  Channel channel(slices, enclave, builder);
  Function &gate =
      *Function::Create(FunctionType::get(builder.getVoidTy(), builder.getInt32Ty(), false),
                        Function::InternalLinkage, "cleave.gate", emitter.module);
  BasicBlock *start = BasicBlock::Create(context, "", &gate);
  BasicBlock *refuse = BasicBlock::Create(context, "refuse", &gate);
  builder.SetInsertPoint(refuse);
  channel.stop(StopReason::BrokenProtocol);
  builder.CreateUnreachable();
  builder.SetInsertPoint(start);
  AllocaInst *threw = builder.CreateAlloca(builder.getInt1Ty());
  builder.CreateStore(builder.getFalse(), threw);
  emitter.twins.initialize(builder, enclave);
  SwitchInst *choice = builder.CreateSwitch(gate.getArg(0), refuse);

  bool isFirstInTurn = true;
  Instruction *endOfPrevious = nullptr;
  for (const auto &[id, item] : enumerate(slices.program.entries)) {
    const auto &[function, entry] = item;
    if (!slices.starts(entry, enclave))
      continue;
    const bool isInTurn = entry.opening == Entry::Opening::InTurn;
    const bool isOnce = isInTurn || entry.opening == Entry::Opening::Once;
    GlobalVariable &open = emitter.openFlag(*function, enclave);
    if (isInTurn && !std::exchange(isFirstInTurn, false))
      IRBuilder<>(endOfPrevious).CreateStore(builder.getInt8(1), &open);
    else if (entry.opening != Entry::Opening::OnHandover)
      open.setInitializer(builder.getInt8(1));

    BasicBlock *check = BasicBlock::Create(context, "", &gate);
    BasicBlock *run = BasicBlock::Create(context, "", &gate);
    choice->addCase(builder.getInt32(id), check);
    builder.SetInsertPoint(check);
    // In one step, since the host may ask two executors at once.
    Value *wasOpen = isOnce
                         ? builder.CreateAtomicRMW(AtomicRMWInst::Xchg, &open, builder.getInt8(0),
                                                   Align(1), AtomicOrdering::SequentiallyConsistent)
                         : static_cast<Value *>(builder.CreateLoad(builder.getInt8Ty(), &open));
    builder.CreateCondBr(builder.CreateIsNull(wasOpen), refuse, run);
    builder.SetInsertPoint(run);
    if (slices.of(*entry.instance, enclave).needsToken)
      channel.awaitToken(Slices::entrySite);
    Function &body = emitter.functionFor(*entry.instance, enclave);
    auto arguments = map_to_vector(body.args(), [](const Argument &unused) -> Value * {
      return Constant::getNullValue(unused.getType());
    });
    if (slices.of(*entry.instance, enclave).reportsThrow)
      arguments.back() = threw;
    builder.CreateCall(&body, arguments)->setCallingConv(body.getCallingConv());
    // An entry that was cut short must not open the next.
    if (reportsItsEnd(*function, entry) && slices.of(*entry.instance, enclave).reportsThrow) {
      BasicBlock *whole = BasicBlock::Create(context, "", &gate);
      builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), threw), refuse, whole);
      builder.SetInsertPoint(whole);
    }
    if (reportsItsEnd(*function, entry))
      channel.awaitToken(Slices::entrySite);
    endOfPrevious = builder.CreateRetVoid();
  }
  return gate;
}

void wrapEntries(Emitter &emitter) {
  const Slices &slices = emitter.slices;
  IRBuilder<> builder(emitter.module.getContext());
  Channel channel(slices, host, builder);
  for (const auto &[id, item] : enumerate(slices.program.entries)) {
    const auto &[original, entry] = item;
    if (slices.crossings(*entry.instance).isColorless)
      continue;
    auto &function = const_cast<Function &>(*original);
    const auto returns = runSlice(function, emitter.functionFor(*entry.instance, host),
                                  entry.instance->shape.resume, builder);
    builder.SetInsertPoint(&function.front(), function.front().begin());
    builder.SetCurrentDebugLocation({});
    channel.enter(id);
    for (const Color enclave : slices.enclaves)
      if (slices.starts(entry, enclave) && slices.of(*entry.instance, enclave).needsToken)
        channel.sendToken(enclave, Slices::entrySite);
    for (ReturnInst *end : returns) {
      builder.SetInsertPoint(end);
      for (const Color enclave : slices.enclaves)
        if (slices.starts(entry, enclave) && reportsItsEnd(function, entry))
          channel.sendToken(enclave, Slices::entrySite);
      channel.leave();
    }
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
      if (markerOf(*instruction) == Marker::Resume) {
        builder.SetInsertPoint(instruction);
        channel.leave();
      }
    builder.SetCurrentDebugLocation({});
  }
}

} // namespace cleave
