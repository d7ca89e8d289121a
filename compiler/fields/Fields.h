// Structs with colored fields. The struct stays where it is. If that is the host, each enclave
// keeps its own fields in a twin, which it finds by the struct's type and address:
//
//   %a = gep %p, OFFSET; %f = llvm.ptr.annotation(%a)  =>  %f = call @cleave.field(%p, COLOR, ID)
//   call @free(%p)                                     =>  call @cleave.mirror(%p, ...); call
//   @free(%p)
#pragma once

#include "fields/Layouts.h"

namespace cleave {

/// What an enclave does to its twins when the host frees, clears or copies the structs.
struct Mirror {
  enum class Action : uint8_t { Release, Zero, Copy, Move };

  Action action;
  Color color;
  /// The only structs that it may clear or copy, whatever addresses the host names.
  LayoutSet records;
};

/// Part of the initial value of a global's colored field.
struct InitialValue {
  /// The struct that declares the field.
  Constant *object;
  const Field *field;
  uint64_t offset;
  /// A colored global that holds the bytes.
  GlobalVariable *bytes;
  /// They are an offset in the twin, and the field gets the address of that place.
  bool pointsIntoTwin;
};

/// An access that would find the host's bytes where the program means a colored field.
struct Misuse {
  const Value *pointer;
  Diagnostic diagnostic;
};

/// A pointer at which the plugin has said that a struct with colored fields begins.
struct Mark {
  const Layout *layout;
  /// The source gives up the type here, by a cast or a copy. Otherwise it takes the type on.
  bool isErased;
  /// C++ marks each use of the whole struct, so this pointer need not be followed through memory.
  bool isTyped;
};
using Marks = MapVector<Value *, SmallVector<Mark, 1>>;

class Fields {
public:
  /// Rewrites the module as above.
  Fields(Module &module, Colors &colors);

  [[nodiscard]] const Field &fieldOf(const Instruction &access) const;
  [[nodiscard]] const Mirror &mirrorOf(const Instruction &call) const;

  std::vector<InitialValue> initialValues;
  /// These are errors wherever the pointer is the host's.
  DenseMap<const Instruction *, Misuse> misuses;

private:
  class Mirrors;

  void introduceAccesses(Module &module);
  void wipeAfterDestruction(Module &module);
  Mark readMark(StringRef description, bool isErased = false);
  Marks findMarks(Module &module);
  void moveInitialValues(GlobalVariable &global, const Layout &layout);
  bool moveInitialValue(Constant *value, uint64_t offset, GlobalVariable &global, uint64_t start,
                        const Field &field);
  Constant *withoutFields(Constant *value, uint64_t offset, GlobalVariable &global,
                          const Layout &layout);
  void findMisuses(const Marks &marks);
  void addMirrors(Module &module, const Marks &marks);

  Colors &colors;
  Layouts layouts;
  std::vector<Mirror> mirrors;
};

/// Whether the program may use a struct with colored fields.
bool hasFields(const Module &module);

/// Whether the value only passes a pointer on, with the plugin's mark.
bool isMark(const Value &value);

/// Where the function returns, or lets an exception go on.
SmallVector<Instruction *> exitsOf(Function &function);

/// The call through which a struct's own bytes may be moved, cleared or freed.
struct ByteOperation {
  Mirror::Action action;
  Value *destination;
  Value *source;
  /// Null for a whole allocation.
  Value *length;
  /// The byte that it fills with, unless that is always zero.
  Value *fill;
};
std::optional<ByteOperation> byteOperation(const CallBase &call);

/// For each pointer that may lead to such structs without their type, which structs.
DenseMap<const Value *, LayoutSet> findCarriers(Module &module, const Marks &marks);

} // namespace cleave
