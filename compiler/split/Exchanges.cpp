#include "colors/Markers.h"
#include "colors/Unwinding.h"
#include "split/Emitter.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {

Exchanges::Exchanges(const Slices &slices, const Slice &slice, ValueToValueMapTy &copies,
                     IRBuilder<> &builder)
    : slices(slices), slice(slice), instance(*slice.instance), copies(copies), builder(builder),
      channel(slices, slice.partition, builder) {}

Value *Exchanges::copyOf(const Value &original) {
  return isa<Constant>(original) ? const_cast<Value *>(&original) : &*copies[&original];
}

void Exchanges::tokensBefore(const Instruction &original) {
  for (const Color enclave : slices.enclaves) {
    const Site site = slices.of(instance, enclave).tokens.lookup(&original);
    if (site && slice.partition == enclave)
      channel.awaitToken(site);
    if (!site || slice.partition != host)
      continue;
    channel.sendToken(enclave, site);
    if (ordersThreads(original, instance.shape.operation(original)) &&
        instance.color(original) == enclave)
      channel.sync();
  }
}

/// The host's `errno` is what `perror` reads after an enclave's `malloc` has failed.
void Exchanges::reportFailedAllocation(const Value &test, Value *result) {
  const auto *comparison = dyn_cast<ICmpInst>(&test);
  if (!comparison || none_of(comparison->operand_values(), [&](const Value *operand) {
        const auto *call = dyn_cast<CallBase>(operand);
        return call && instance.shape.operation(*call).has(LibraryFunction::Allocates);
      }))
    return;
  Value *failed = comparison->isTrueWhenEqual() ? result : builder.CreateNot(result);
  Value *address = channel.call("__errno_location", builder.getPtrTy(), {});
  builder.CreateStore(builder.CreateSelect(failed, builder.getInt32(ENOMEM),
                                           builder.CreateLoad(builder.getInt32Ty(), address)),
                      address);
}

void Exchanges::transfer(const Value &original) {
  const auto &values = slices.crossings(instance).values;
  const auto *found = values.find(&original);
  if (found == values.end())
    return;
  const auto &[kind, site, source, receivers] = found->second;
  const Color self = slice.partition;
  const Color first = receivers.front();
  Value *value = copyOf(original);
  if (self == source) {
    for (const Color receiver : receivers)
      if (found->second.isDeferred(original))
        channel.steer(receiver, site, value);
      else if (kind == Transfer::Kind::Input && receiver != first)
        channel.sendToken(receiver, site);
      else
        channel.send(receiver, site, value);
    return;
  }
  if (!receivers.contains(self))
    return;

  const bool isPassedOn = kind == Transfer::Kind::Input && self != first;
  if (isPassedOn)
    channel.awaitToken(site);
  Value *received = channel.receive(isPassedOn ? first : source, site, value->getType());
  // Where the enclave's own slice of the callee has thrown, the host cannot say that it has not.
  if (isa<CallInst>(original) && markerOf(cast<CallInst>(original)) == Marker::Threw) {
    Instruction *either = builder.Insert(BinaryOperator::CreateOr(received, received));
    value->replaceAllUsesWith(either);
    either->setOperand(1, value);
  } else {
    value->replaceAllUsesWith(received);
  }
  if (self == host)
    return reportFailedAllocation(original, received);
  for (const Color peer : receivers)
    if (kind == Transfer::Kind::Input && self == first && peer != self)
      channel.send(peer, site, received);
    else if (kind == Transfer::Kind::Direction && slices.areLinked(self, peer))
      channel.witness(peer, site, received);
}

/// Tells the calls of a recursive function apart.
Value *Exchanges::hostFrame() {
  return builder.CreatePtrToInt(
      builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0)),
      builder.getInt64Ty());
}

void Exchanges::beforeJumpPoint(const Instruction &original) {
  for (const Color enclave : slices.enclaves)
    if (const Site site = slices.of(instance, enclave).jumpPoints.lookup(&original);
        site && slice.partition == host)
      channel.send(enclave, site, hostFrame());
  const Site site = slice.jumpPoints.lookup(&original);
  if (!site)
    return;
  constexpr unsigned pointBytes = 128;
  BasicBlock &start = builder.GetInsertBlock()->getParent()->front();
  AllocaInst *point = IRBuilder<>(&start, start.begin())
                          .CreateAlloca(ArrayType::get(builder.getInt8Ty(), pointBytes));
  point->setAlignment(Align(16));
  zeroLocal(*point);
  CallInst *jumped = channel.call(
      "cleave_enclave_jump_point", builder.getInt32Ty(),
      {point, builder.getInt32(site), channel.receive(host, site, builder.getInt64Ty())});
  jumped->setCanReturnTwice();
  // Each enclave has a site of its own here, so the witness is under one that they share.
  for (const Color peer : slices.enclaves)
    if (slices.areLinked(slice.partition, peer) &&
        slices.of(instance, peer).jumpPoints.contains(&original))
      channel.witness(peer, Slices::entrySite, jumped);
}

void Exchanges::afterJumpPoint(const Instruction &original) {
  if (slice.partition != host || !isJumpPoint(original))
    return;
  Instruction *next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(copyOf(original)), next, false));
  for (const Color enclave : slices.enclaves)
    if (const Site site = slices.of(instance, enclave).jumpPoints.lookup(&original))
      channel.jump(enclave, site, hostFrame());
  builder.SetInsertPoint(next);
}

void Exchanges::dropJumpPoints() {
  if (slice.jumpPoints.empty())
    return;
  BasicBlock &start = builder.GetInsertBlock()->getParent()->front();
  IRBuilder<> atEntry(&start, start.begin());
  channel.call("cleave_enclave_keep_jump_points", builder.getVoidTy(),
               callNamed(atEntry, "cleave_enclave_jump_points", builder.getPtrTy(), {}));
}

bool Exchanges::bytes(const Instruction &original) {
  const Site site = slices.crossings(instance).bytes.lookup(&original);
  const Color enclave = instance.color(original);
  if (!site || (slice.partition != host && slice.partition != enclave))
    return false;
  const Kind kind = instance.shape.operation(original).kind;
  if (kind == Kind::CopyIn)
    copyIn(cast<CallBase>(original), enclave, site);
  else if (kind == Kind::CopyOut)
    copyOut(original, enclave, site);
  else
    return copyOperands(cast<CallBase>(original), enclave, site);
  return true;
}

void Exchanges::copyIn(const CallBase &original, Color enclave, Site site) {
  const auto operand = [&](unsigned index) { return copyOf(*original.getArgOperand(index)); };
  Value *length = operand(CopyInOperand::length);
  if (slice.partition != host) {
    if (!fitsCapacity(original))
      channel.stopIf(builder.CreateICmpUGT(length, operand(CopyInOperand::capacity)),
                     StopReason::OverCapacity);
    return channel.receiveBytes(host, site, operand(CopyInOperand::destination), length);
  }
  // A wild length must meet the enclave's check before the host reads that far.
  if (!fitsCapacity(original)) {
    constexpr uint64_t worthAWait = 4096;
    const bool isSecret = instance.color(*original.getArgOperand(CopyInOperand::capacity));
    Value *limit = isSecret ? builder.getInt64(worthAWait) : operand(CopyInOperand::capacity);
    Instruction *next = &*builder.GetInsertPoint();
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder.CreateICmpUGT(length, limit), next, false));
    channel.drain();
    builder.SetInsertPoint(next);
  }
  channel.sendBytes(enclave, site, operand(CopyInOperand::source), length);
}

void Exchanges::copyOut(const Instruction &original, Color enclave, Site site) {
  const auto operand = [&](unsigned index) { return copyOf(*original.getOperand(index)); };
  if (slice.partition == host)
    channel.receiveBytes(enclave, site, operand(CopyOutOperand::destination),
                         operand(CopyOutOperand::length));
  else
    channel.sendBytes(host, site, operand(CopyOutOperand::source), operand(CopyOutOperand::length));
}

/// In relaxed mode the enclave gives a library function its own copy of each host operand.
bool Exchanges::copyOperands(const CallBase &original, Color enclave, Site site) {
  const Operation &operation = instance.shape.operation(original);
  const Value *bound = operation.operand(Access::Length);
  Type *size = builder.getInt64Ty();
  for (const auto &[index, operand] : enumerate(operation.operands)) {
    if (!readsThrough(operand.access) || !instance.isHosts(*operand.value))
      continue;
    const bool isString = operand.access != Access::Bytes;
    Value *length = isString ? nullptr : builder.CreateZExt(copyOf(*bound), size);
    if (slice.partition == host) {
      Value *bytes = copyOf(*operand.value);
      if (operand.access == Access::Prefix && !instance.color(*bound))
        length = channel.call("strnlen", size, {bytes, copyOf(*bound)});
      else if (isString)
        length = channel.call("strlen", size, bytes);
      if (isString)
        channel.send(enclave, site, length);
      channel.sendBytes(enclave, site, bytes, length);
      continue;
    }

    auto &call = cast<CallBase>(*copyOf(original));
    if (isString)
      length = channel.receive(host, site, size);
    if (isa<MemTransferInst>(original)) {
      channel.receiveBytes(host, site, call.getArgOperand(0), length);
      return true;
    }
    Value *room = builder.CreateBinaryIntrinsic(Intrinsic::uadd_sat, length, builder.getInt64(1));
    Value *own = channel.call("calloc", builder.getPtrTy(), {builder.getInt64(1), room});
    channel.stopIf(builder.CreateIsNull(own), StopReason::OverCapacity);
    channel.receiveBytes(host, site, own, length);
    call.setArgOperand(index, own);
    builder.SetInsertPoint(call.getNextNode());
    channel.call("free", builder.getVoidTy(), own);
    builder.SetInsertPoint(&call);
  }
  return false;
}

} // namespace cleave
