// Where code comes from: its language, and whether the user wrote it.
#pragma once

#include "support/Llvm.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace cleave {

enum class Language : uint8_t { C, Cxx, Rust };

/// Records the language of what a file defines. Call it before linking.
void tagLanguage(Module &unit);
void setLanguage(Function &function, Language language);
Language languageOf(const Function &function);

inline bool isC(const Function &function) { return languageOf(function) == Language::C; }

/// False for system headers, standard libraries, the `cleave` crate and crates from a registry.
bool isUsers(const DIFile *file, const DIScope *scope);
bool isUsers(const Function &function);

/// The name with its namespaces and classes, and without template arguments.
std::string qualifiedName(const DIScope &scope);
/// The same from a symbol, which may be mangled.
std::string demangledName(StringRef symbol);

/// Whether it is C's `main`, or the Rust `main` that the runtime calls from there.
bool isMain(const Function &function);
void markAsMain(Function &function);

} // namespace cleave
