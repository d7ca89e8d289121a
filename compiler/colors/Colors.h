// Reads which enclave each variable was declared to live in.
#pragma once

#include "colors/Libraries.h"

namespace cleave {

/// Names an enclave, from 1. As a label 0 means "not secret", and as a partition it is the host.
using Color = unsigned;
constexpr Color noColor = 0;

class Colors {
public:
  /// Reads the annotations and removes them.
  void read(Module &module, Diagnostics &diagnostics);
  Color intern(StringRef name);
  void assign(const GlobalVariable &global, Color color) { objects[&global] = color; }

  /// The color of a global, a library's function, or a local that is kept in memory.
  [[nodiscard]] Color of(const Value &object) const { return objects.lookup(&object); }
  [[nodiscard]] const std::string &name(Color color) const { return names[color]; }
  [[nodiscard]] unsigned count() const { return names.size() - 1; }

  /// Whether the global is in the host: it is mutable, foreign, or points to one that is.
  [[nodiscard]] bool isHost(const GlobalObject &global) const { return host.contains(&global); }

private:
  void readGlobals(Module &module, Diagnostics &diagnostics);
  void readLocals(Module &module);
  void placeGlobals(Module &module);
  void checkInitializers(const Module &module, Diagnostics &diagnostics) const;

  std::vector<std::string> names{"host"};
  DenseMap<const Value *, Color> objects;
  DenseSet<const GlobalObject *> host;
};

/// How the plugin's annotations begin: those of colors, and of objects with colored fields.
constexpr StringLiteral colorPrefix = "cleave.color.";
constexpr StringLiteral layoutPrefix = "cleave.layout.";

/// The globals and functions with such an annotation, each with the rest of its text.
SmallVector<std::pair<GlobalValue *, StringRef>> annotatedGlobals(const Module &module,
                                                                  StringRef prefix);

/// Whether any variable or file of the program has a color.
bool hasColors(const Module &module);

/// The color that a call of `llvm.var.annotation` gives; empty for any other instruction.
StringRef annotatedColor(const Instruction &instruction);

/// Refuses declarations of one name that disagree, and removes the record of them.
void checkDeclarations(Module &module, Diagnostics &diagnostics);

/// The globals and functions that `constant` mentions, without entering their initialisers.
SmallSetVector<const GlobalValue *, 4> globalsIn(const Constant &constant);

/// The globals and functions that a definition mentions.
SetVector<const GlobalValue *> mentionedBy(const GlobalValue &global);

/// `root`, and all that it leads to by such mentions, as far as they pass the test.
SetVector<const GlobalValue *> reachedFrom(const GlobalValue &root,
                                           function_ref<bool(const GlobalValue &)> test = nullptr);

} // namespace cleave
