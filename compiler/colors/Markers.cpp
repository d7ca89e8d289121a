#include "colors/Markers.h"

#include "colors/Colors.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace cleave {
namespace {

constexpr StringLiteral classifyPrefix = "cleave.classify.";
constexpr StringLiteral declassifyPrefix = "cleave.declassify.";
constexpr StringLiteral copyIn = "cleave.copy_in";
constexpr StringLiteral copyOut = "cleave.copy_out";
constexpr StringLiteral random = "cleave.random";
constexpr StringLiteral statusPrefix = "cleave.status.";
constexpr StringLiteral field = "cleave.field";
constexpr StringLiteral mirror = "cleave.mirror";
constexpr StringLiteral retire = "cleave.retire";
constexpr StringLiteral placePrefix = "cleave.place.";

constexpr std::pair<Marker, StringLiteral> plainlyNamed[] = {
    {Marker::CopyIn, copyIn},          {Marker::CopyOut, copyOut},
    {Marker::Random, random},          {Marker::Field, field},
    {Marker::Mirror, mirror},          {Marker::Retire, retire},
    {Marker::Own, "cleave.own"},       {Marker::Never, "cleave.never"},
    {Marker::Threw, "cleave.threw"},   {Marker::Landed, "cleave.landed"},
    {Marker::Resume, "cleave.resume"}, {Marker::Escapes, "cleave.escapes"},
};

SmallVector<CallInst *> callsOf(Module &module, StringRef name, Diagnostics &diagnostics) {
  SmallVector<CallInst *> calls;
  Function *function = module.getFunction(name);
  if (!function)
    return calls;
  if (!function->isDeclaration()) {
    diagnostics.error(*function, "'" + name + "' belongs to <cleave.h> and cannot be defined");
    return calls;
  }
  for (User *user : make_early_inc_range(function->users()))
    if (auto *invoke = dyn_cast<InvokeInst>(user);
        invoke && invoke->getCalledFunction() == function)
      changeToCall(invoke);
  for (Use &use : function->uses()) {
    if (auto *call = dyn_cast<CallInst>(use.getUser());
        call && call->isCallee(&use) && call->getCalledFunction())
      calls.emplace_back(call)->setDoesNotThrow();
    else
      diagnostics.error(*use.getUser(), "'" + name + "' can only be called directly",
                        "include <cleave.h>, and wrap the call in a function of your own");
  }
  return calls;
}

Value *relabel(IRBuilder<> &builder, StringRef prefix, Value *value) {
  Type *type = value->getType();
  std::string name = prefix.str();
  raw_string_ostream(name) << *type;
  return callNamed(builder, name, type, value);
}

bool isScalar(const Type &type) {
  const auto *pair = dyn_cast<StructType>(&type);
  const bool isComplex = pair && pair->isLiteral() && pair->getNumElements() == 2;
  return isComplex || type.isIntOrIntVectorTy() || type.isFPOrFPVectorTy();
}

void introduceScalarMarker(Module &module, StringRef macro, StringRef prefix,
                           Diagnostics &diagnostics) {
  for (CallInst *call : callsOf(module, ("__" + macro).str(), diagnostics)) {
    auto *slot = dyn_cast<AllocaInst>(call->getArgOperand(0));
    if (slot && isScalar(*slot->getAllocatedType())) {
      IRBuilder<> builder(call);
      Value *value = builder.CreateLoad(slot->getAllocatedType(), slot);
      builder.CreateStore(relabel(builder, prefix, value), slot);
    } else {
      diagnostics.error(*call, macro + " takes a number, not a pointer, an array or a struct",
                        "copy the bytes with " + macro + "_bytes");
    }
    call->eraseFromParent();
  }
}

/// Rust passes each scalar as a word.
void introduceWordMarker(Module &module, StringRef name, StringRef prefix,
                         Diagnostics &diagnostics) {
  for (CallInst *call : callsOf(module, name, diagnostics)) {
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(relabel(builder, prefix, call->getArgOperand(0)));
    call->eraseFromParent();
  }
}

Value *createPlace(IRBuilder<> &builder, Value *object, StringRef color) {
  return callNamed(builder, placePrefix + color, object->getType(), object);
}

void introducePlacesOfRust(Module &module, Diagnostics &diagnostics) {
  for (CallInst *call : callsOf(module, "__cleave_place", diagnostics)) {
    StringRef name;
    const auto *length = dyn_cast<ConstantInt>(call->getArgOperand(2));
    if (!length || !getConstantStringInfo(call->getArgOperand(1), name, /*TrimAtNul=*/false)) {
      diagnostics.error(*call, "the name of this color is not a constant",
                        "declare the color with cleave::color!");
      continue;
    }
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(createPlace(builder, call->getArgOperand(0),
                                         name.take_front(length->getZExtValue()).lower()));
    call->eraseFromParent();
  }
}

/// C++ builds a result, and passes a class, in the caller's memory, and neither may be moved.
void introducePlacesOfCxx(Function &function) {
  for (Argument &object : function.args())
    for (User *user : to_vector(object.users()))
      if (const StringRef color = annotatedColor(*cast<Instruction>(user)); !color.empty()) {
        IRBuilder<> builder(&function.front(), function.front().getFirstNonPHIOrDbgOrAlloca());
        builder.SetCurrentDebugLocation(cast<Instruction>(user)->getDebugLoc());
        Value *placed = createPlace(builder, &object, color);
        cast<Instruction>(user)->eraseFromParent();
        object.replaceUsesWithIf(placed, [&](const Use &use) {
          return use.getUser() != placed &&
                 !(isa<IntrinsicInst>(use.getUser()) &&
                   cast<IntrinsicInst>(use.getUser())->getIntrinsicID() ==
                       Intrinsic::var_annotation);
        });
      }
}

void abortIf(Value *condition, CallInst &before) {
  IRBuilder<> builder(SplitBlockAndInsertIfThen(condition, &before, /*Unreachable=*/true));
  callNamed(builder, "abort", builder.getVoidTy(), {});
}

void lowerPlainly(CallInst &call) {
  IRBuilder<> builder(&call);
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  switch (markerOf(call)) {
  case Marker::None:
    return;
  case Marker::Classify:
  case Marker::Declassify:
  case Marker::LockStatus:
  case Marker::Place:
    call.replaceAllUsesWith(operand(0));
    break;
  case Marker::Own:
    call.replaceAllUsesWith(addressOfOwn(builder, call));
    break;
  case Marker::Never:
    call.replaceAllUsesWith(builder.getFalse());
    break;
  case Marker::Threw:
  case Marker::Landed:
  case Marker::Resume:
  case Marker::Escapes:
    require(false, "unwinding has been raised");
    break;
  case Marker::CopyIn:
    abortIf(builder.CreateICmpUGT(operand(CopyInOperand::length), operand(CopyInOperand::capacity)),
            call);
    builder.SetInsertPoint(&call);
    builder.CreateMemCpy(operand(CopyInOperand::destination), {}, operand(CopyInOperand::source),
                         {}, operand(CopyInOperand::length));
    break;
  case Marker::CopyOut:
    builder.CreateMemCpy(operand(CopyOutOperand::destination), {}, operand(CopyOutOperand::source),
                         {}, operand(CopyOutOperand::length));
    break;
  case Marker::Field:
    call.replaceAllUsesWith(Constant::getNullValue(call.getType()));
    [[fallthrough]];
  case Marker::Random: // The host reaches none of these.
    abortIf(builder.getTrue(), call);
    break;
  case Marker::Mirror:
  case Marker::Retire:
    break;
  }
  call.eraseFromParent();
}

Marker markerNamed(StringRef name) {
  if (!name.starts_with("cleave."))
    return Marker::None;
  if (name.starts_with(classifyPrefix))
    return Marker::Classify;
  if (name.starts_with(declassifyPrefix))
    return Marker::Declassify;
  if (name.starts_with(statusPrefix))
    return Marker::LockStatus;
  if (name.starts_with(placePrefix))
    return Marker::Place;
  for (const auto &[marker, known] : plainlyNamed)
    if (name == known)
      return marker;
  return Marker::None;
}

} // namespace

Value *createFieldAccess(IRBuilder<> &builder, Value *object, unsigned color, unsigned id) {
  return callNamed(builder, field, builder.getPtrTy(),
                   {object, builder.getInt32(color), builder.getInt32(id)});
}

void createMirror(IRBuilder<> &builder, Value *destination, Value *source, Value *length,
                  Value *oldLength, unsigned color, unsigned id) {
  callNamed(
      builder, mirror, builder.getVoidTy(),
      {destination, source, length, oldLength, builder.getInt32(color), builder.getInt32(id)});
}

void createRetire(IRBuilder<> &builder, Value *old, Value *grown) {
  callNamed(builder, retire, builder.getVoidTy(), {old, grown});
}

void markLockStatus(CallInst &call) {
  IRBuilder<> builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  Value *status = relabel(builder, statusPrefix, &call);
  call.replaceUsesWithIf(status, [&](const Use &use) { return use.getUser() != status; });
}

CallInst *createMarker(IRBuilder<> &builder, Marker marker, Type *result,
                       ArrayRef<Value *> arguments) {
  const auto *named = find_if(plainlyNamed, [&](const auto &each) { return each.first == marker; });
  return callNamed(builder, named->second, result, arguments);
}

StringRef placedColor(const Instruction &instruction) {
  if (markerOf(instruction) != Marker::Place)
    return "";
  return cast<CallInst>(instruction).getCalledOperand()->getName().drop_front(placePrefix.size());
}

Value *addressOfOwn(IRBuilder<> &builder, const Instruction &own) {
  auto *global = cast<GlobalValue>(own.getOperand(0));
  return global->isThreadLocal() ? builder.CreateThreadLocalAddress(global) : cast<Value>(global);
}

Marker markerOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee ? markerNamed(callee->getName()) : Marker::None;
}

const Value &requestedLength(const CallBase &copyIn) {
  return *cast<CallBase>(copyIn.getArgOperand(CopyInOperand::length))->getArgOperand(0);
}

bool fitsCapacity(const CallBase &copyIn) {
  const auto *length = dyn_cast<ConstantInt>(&requestedLength(copyIn));
  const auto *capacity = dyn_cast<ConstantInt>(copyIn.getArgOperand(CopyInOperand::capacity));
  return length && capacity && length->getValue().ule(capacity->getValue());
}

void introduceMarkers(Module &module, Diagnostics &diagnostics) {
  introduceScalarMarker(module, "cleave_classify", classifyPrefix, diagnostics);
  introduceScalarMarker(module, "cleave_declassify", declassifyPrefix, diagnostics);
  introduceWordMarker(module, "__cleave_classify_word", classifyPrefix, diagnostics);
  introduceWordMarker(module, "__cleave_declassify_word", declassifyPrefix, diagnostics);
  introducePlacesOfRust(module, diagnostics);
  for (Function &function : module)
    if (languageOf(function) == Language::Cxx)
      introducePlacesOfCxx(function);
  for (CallInst *call : callsOf(module, "cleave_declassify_bytes", diagnostics)) {
    call->setCalledFunction(module.getOrInsertFunction(copyOut, call->getFunctionType()));
    IRBuilder<> builder(call);
    Use &length = call->getArgOperandUse(CopyOutOperand::length);
    length.set(relabel(builder, declassifyPrefix, length));
  }
  for (CallInst *call : callsOf(module, "cleave_random", diagnostics))
    call->setCalledFunction(module.getOrInsertFunction(random, call->getFunctionType()));
  for (CallInst *call : callsOf(module, "cleave_classify_bytes", diagnostics)) {
    IRBuilder<> builder(call);
    SmallVector<Value *, 4> operands(call->args());
    Value *length = relabel(builder, classifyPrefix, operands[CopyInOperand::length]);
    operands[CopyInOperand::length] = length;
    auto *type = FunctionType::get(builder.getVoidTy(), call->getFunctionType()->params(), false);
    builder.CreateCall(module.getOrInsertFunction(copyIn, type), operands)->setDoesNotThrow();
    call->replaceAllUsesWith(length);
    call->eraseFromParent();
  }
}

void refuseRandomBytes(const Module &module, Diagnostics &diagnostics) {
  if (const Function *function = module.getFunction(random))
    for (const User *call : function->users())
      diagnostics.error(*call, "the destination of cleave_random is not in an enclave",
                        "give the destination a color");
}

void lowerMarkersPlainly(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    if (markerNamed(function.getName()) == Marker::None)
      continue;
    for (User *user : make_early_inc_range(function.users()))
      lowerPlainly(*cast<CallInst>(user));
    function.eraseFromParent();
  }
}

} // namespace cleave
