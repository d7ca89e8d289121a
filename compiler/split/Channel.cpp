#include "split/Channel.h"

#include "split/Twins.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

constexpr unsigned wordBits = 64;

unsigned memberCount(const Type &aggregate) {
  return aggregate.isStructTy() ? aggregate.getStructNumElements()
                                : aggregate.getArrayNumElements();
}

} // namespace

/// A program whose colors have no work has no runtime to call.
void Channel::callHost(StringRef name, ArrayRef<Value *> arguments) {
  if (!slices.enclaves.empty())
    call("cleave_host_" + name, builder.getVoidTy(), arguments);
}

Value *Channel::number(Color enclave) {
  return builder.getInt32(find(slices.enclaves, enclave) - slices.enclaves.begin());
}

/// Every bit of every word is defined: nothing stale leaves with a narrow value.
SmallVector<Value *, 2> Channel::toWords(Value *value) {
  Type *type = value->getType();
  SmallVector<Value *, 2> words;
  if (type->isAggregateType()) {
    for (const unsigned member : seq(memberCount(*type)))
      append_range(words, toWords(builder.CreateExtractValue(value, member)));
    return words;
  }
  if (self == host && type->isPointerTy())
    return {call(Names::function, builder.getInt64Ty(), builder.CreateFreeze(value))};
  const unsigned bits = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
  Value *whole =
      builder.CreateBitOrPointerCast(builder.CreateFreeze(value), builder.getIntNTy(bits));
  for (unsigned low = 0; low < bits; low += wordBits)
    words.push_back(builder.CreateZExtOrTrunc(low ? builder.CreateLShr(whole, low) : whole,
                                              builder.getInt64Ty()));
  return words;
}

Value *Channel::fromWords(Type *type, function_ref<Value *()> nextWord) {
  if (type->isAggregateType()) {
    Value *aggregate = Constant::getNullValue(type);
    for (const unsigned member : seq(memberCount(*type)))
      aggregate = builder.CreateInsertValue(
          aggregate, fromWords(ExtractValueInst::getIndexedType(type, member), nextWord), member);
    return aggregate;
  }
  const unsigned bits = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
  Value *whole = builder.CreateZExtOrTrunc(nextWord(), builder.getIntNTy(bits));
  for (unsigned low = wordBits; low < bits; low += wordBits)
    whole = builder.CreateOr(
        whole, builder.CreateShl(builder.CreateZExt(nextWord(), whole->getType()), low));
  return builder.CreateBitOrPointerCast(whole, type);
}

void Channel::send(Color to, Site site, Value *value) {
  for (Value *word : toWords(value))
    if (self == host)
      callHost("send", {number(to), builder.getInt32(site), word});
    else if (to == host)
      call("cleave_enclave_send", builder.getVoidTy(), {builder.getInt32(site), word});
    else
      call("cleave_enclave_link_send", builder.getVoidTy(),
           {number(to), builder.getInt32(site), word});
  if (self == host && slices.mayBlock(to))
    callHost("may_block", number(to));
}

void Channel::steer(Color to, Site site, Value *value) {
  for (Value *word : toWords(value))
    callHost("steer", {number(to), builder.getInt32(site), word});
}

Value *Channel::receive(Color from, Site site, Type *type) {
  return fromWords(type, [&] {
    if (from == host)
      return call("cleave_enclave_receive", builder.getInt64Ty(), builder.getInt32(site));
    return call(self == host ? "cleave_host_receive" : "cleave_enclave_link_receive",
                builder.getInt64Ty(), {number(from), builder.getInt32(site)});
  });
}

void Channel::witness(Color peer, Site site, Value *value) {
  for (Value *word : toWords(value))
    call("cleave_enclave_witness", builder.getVoidTy(),
         {number(peer), builder.getInt32(site), word});
}

void Channel::sendBytes(Color to, Site site, Value *bytes, Value *length) {
  if (self != host) {
    call("cleave_enclave_send_bytes", builder.getVoidTy(), {builder.getInt32(site), bytes, length});
    return;
  }
  callHost("send_bytes", {number(to), builder.getInt32(site), bytes, length});
  if (slices.mayBlock(to))
    callHost("may_block", number(to));
}

void Channel::receiveBytes(Color from, Site site, Value *bytes, Value *length) {
  if (self == host)
    callHost("receive_bytes", {number(from), builder.getInt32(site), bytes, length});
  else
    call("cleave_enclave_receive_bytes", builder.getVoidTy(),
         {builder.getInt32(site), bytes, length});
}

void Channel::jump(Color to, Site site, Value *frame) {
  callHost("jump", {number(to), builder.getInt32(site), frame});
  if (slices.mayBlock(to))
    callHost("may_block", number(to));
}

void Channel::random(Value *bytes, Value *length) {
  call("cleave_enclave_random", builder.getVoidTy(), {bytes, length});
}

void Channel::stop(StopReason reason) {
  CallInst *last = self == host ? call("abort", builder.getVoidTy(), {})
                                : call("cleave_enclave_stop", builder.getVoidTy(),
                                       builder.getInt32(static_cast<uint32_t>(reason)));
  last->setDoesNotReturn();
}

void Channel::stopIf(Value *condition, StopReason reason) {
  Instruction *next = &*builder.GetInsertPoint();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, next, /*Unreachable=*/true));
  stop(reason);
  builder.SetInsertPoint(next);
}

void Channel::halt() {
  constexpr Site neverSent = 0;
  if (self == host)
    drain();
  else
    awaitToken(neverSent);
  stop(StopReason::BrokenProtocol);
}

} // namespace cleave
