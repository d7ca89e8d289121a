// The functions of <cleave.h>, as the checker sees them.
//
//   store %x, %t; call @__cleave_classify(%t)    =>  %y = call @cleave.classify.T(%x)
//   %r = call @cleave_classify_bytes(d, c, s, n) =>  %r = call @cleave.classify.i64(n)
//                                                    call @cleave.copy_in(d, c, s, %r)
//   call @cleave_declassify_bytes(d, s, n)       =>  %m = call @cleave.declassify.i64(n)
//                                                    call @cleave.copy_out(d, s, %m)
#pragma once

#include "support/Diagnostics.h"

namespace cleave {

enum class Marker : uint8_t {
  None,
  Classify,
  Declassify,
  CopyIn,
  CopyOut,
  Random,
  /// The result of a lock call: released, unless the call is under a secret branch.
  LockStatus,
  /// These three are of structs with colored fields; see Fields.h.
  Field,
  Mirror,
  Retire,
  /// The same pointer, to an object that has a color but no declaration of its own here.
  Place,
  /// These two are of globals; see Statics.h.
  Own,
  Never,
  /// These four are of exceptions; see Unwinding.h.
  Threw,
  Landed,
  Resume,
  Escapes,
};

/// Operand positions of the markers that move bytes.
struct CopyInOperand {
  static constexpr unsigned destination = 0, capacity = 1, source = 2, length = 3;
};
struct CopyOutOperand {
  static constexpr unsigned destination = 0, source = 1, length = 2;
};

struct FieldOperand {
  static constexpr unsigned object = 0, color = 1, id = 2;
};
struct MirrorOperand {
  static constexpr unsigned destination = 0, source = 1, length = 2, oldLength = 3, color = 4,
                            id = 5;
};

/// The attribute of a `free` or `realloc` whose block may have twins.
constexpr StringLiteral freesTwins = "cleave-frees-twins";

Value *createFieldAccess(IRBuilder<> &builder, Value *object, unsigned color, unsigned id);
void createMirror(IRBuilder<> &builder, Value *destination, Value *source, Value *length,
                  Value *oldLength, unsigned color, unsigned id);
/// Frees the `old` block of a `realloc` that has twins, if the block has moved.
void createRetire(IRBuilder<> &builder, Value *old, Value *grown);
void markLockStatus(CallInst &call);
CallInst *createMarker(IRBuilder<> &builder, Marker marker, Type *result,
                       ArrayRef<Value *> arguments);

/// The partition's own copy of the global that an `Own` marker names.
Value *addressOfOwn(IRBuilder<> &builder, const Instruction &own);

/// The color that a `Place` marker gives; empty for any other instruction.
StringRef placedColor(const Instruction &instruction);

inline unsigned constantOperand(const Instruction &call, unsigned index) {
  return cast<ConstantInt>(call.getOperand(index))->getZExtValue();
}

Marker markerOf(const Instruction &instruction);

/// The length that the program asked a copy-in for, before it was classified.
const Value &requestedLength(const CallBase &copyIn);

/// Whether constants alone show that a copy-in is within its capacity.
bool fitsCapacity(const CallBase &copyIn);

/// Rewrites the header's calls as above, and refuses those on pointers and structs.
void introduceMarkers(Module &module, Diagnostics &diagnostics);

/// A program without colors has nowhere to keep random bytes from the host.
void refuseRandomBytes(const Module &module, Diagnostics &diagnostics);

/// Gives each marker that remains the meaning that it has without enclaves.
void lowerMarkersPlainly(Module &module);

} // namespace cleave
