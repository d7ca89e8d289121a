// The enclave's calls for colored fields of the host's structs; docs/interfaces.md lists them.
#pragma once

#include "check/Program.h"

namespace cleave {

class Twins {
public:
  Twins(const Program &program, Module &module) : fields(program.fields), module(module) {}

  /// The address of the field in the twin of the host's `object`.
  Value *find(IRBuilder<> &builder, const Field &field, const Instruction &access, Value *object);
  void mirror(IRBuilder<> &builder, const Instruction &call);
  /// Gives the twins of globals their initial values. It does nothing a second time.
  void initialize(IRBuilder<> &builder, Color enclave);

  /// Whether the enclave keeps pointers in twins, so that it has to watch what it frees.
  [[nodiscard]] bool keepPointers(Color enclave) const { return withPointers.contains(enclave); }

private:
  Constant *recordOf(const Layout &layout, Color color);
  Constant *table(Type *type, ArrayRef<Constant *> items);

  const Fields &fields;
  Module &module;
  DenseMap<std::pair<const Layout *, Color>, Constant *> records;
  DenseSet<Color> withPointers;
};

/// Enclaves know a host global by a number that is fixed when they are built, so that the host
/// cannot pass off other twins as its. Any other host pointer is its own name.
class Names {
public:
  static constexpr StringLiteral function = "cleave.name_of";

  Constant *of(const GlobalVariable &global);
  /// Defines the function through which the host passes each pointer that it sends.
  void defineIn(Module &host) const;

private:
  SetVector<const GlobalVariable *> globals;
};

} // namespace cleave
