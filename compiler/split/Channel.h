// The calls of the runtime that generated code makes; docs/interfaces.md says what each does.
#pragma once

#include "split/Slices.h"

namespace cleave {

enum class StopReason : uint8_t { Abort, FailedAssertion, OverCapacity, BrokenProtocol };

/// Emits one partition's end of each exchange, where `builder` points.
class Channel {
public:
  Channel(const Slices &slices, Color self, IRBuilder<> &builder)
      : slices(slices), self(self), builder(builder) {}

  void send(Color to, Site site, Value *value);
  void steer(Color to, Site site, Value *value);
  Value *receive(Color from, Site site, Type *type);
  /// Records a direction that `peer` must have been sent too.
  void witness(Color peer, Site site, Value *value);
  void sendBytes(Color to, Site site, Value *bytes, Value *length);
  void receiveBytes(Color from, Site site, Value *bytes, Value *length);
  void sendToken(Color to, Site site) { send(to, site, builder.getInt64(0)); }
  void awaitToken(Site site) { receive(host, site, builder.getInt64Ty()); }

  void enter(unsigned entry) { callHost("enter", builder.getInt32(entry)); }
  void leave() { callHost("leave"); }
  void sync() { callHost("sync"); }
  void drain() { callHost("drain"); }

  /// Sends an enclave back to the `setjmp` at `site` in that frame of the host.
  void jump(Color to, Site site, Value *frame);

  void yield() { call("cleave_enclave_yield", builder.getVoidTy(), {}); }
  void random(Value *bytes, Value *length);
  void stop(StopReason reason);
  /// Stops the enclave if `condition` holds.
  void stopIf(Value *condition, StopReason reason);
  /// For a partition with nothing more to do, while another ends the program or loops for ever.
  void halt();

  /// Calls the C library or the runtime.
  CallInst *call(const Twine &name, Type *result, ArrayRef<Value *> arguments) {
    return callNamed(builder, name, result, arguments);
  }

private:
  void callHost(StringRef name, ArrayRef<Value *> arguments = {});
  Value *number(Color enclave);
  SmallVector<Value *, 2> toWords(Value *value);
  Value *fromWords(Type *type, function_ref<Value *()> nextWord);

  const Slices &slices;
  Color self;
  IRBuilder<> &builder;
};

} // namespace cleave
