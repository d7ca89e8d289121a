// The clang plugin that turns `color(name)` into what cleave-split reads. docs/interfaces.md has
// the format. Its rule is that a color either reaches the bitcode or is an error.
#pragma once

#include "clang/AST/Decl.h"
#include "clang/Basic/Diagnostic.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <string>

namespace cleave {

struct Color {
  std::string name;
  clang::SourceLocation written;
};

/// What has been seen of one source file.
struct FileColors {
  /// Colors as written, not as inherited from an earlier declaration.
  llvm::MapVector<const clang::VarDecl *, Color> variables;
  llvm::MapVector<const clang::FieldDecl *, Color> fields;
  /// The structs that have colored fields, in themselves or in their members.
  std::map<const clang::RecordDecl *, llvm::json::Value> layouts;
  /// The colors that the parser handed over with a declaration. It drops others silently.
  llvm::DenseSet<clang::SourceLocation> attached;
  /// Variables that were declared `const`, and had that taken away.
  llvm::DenseSet<const clang::VarDecl *> readOnly;
  /// How many of clang's errors are about colors, while it parses.
  unsigned refusals = 0;

  /// Empty if this declaration has none.
  [[nodiscard]] llvm::StringRef nameOf(const clang::VarDecl *variable) const {
    const auto *found = variables.find(variable);
    return found == variables.end() ? llvm::StringRef() : found->second.name;
  }
  [[nodiscard]] llvm::StringRef nameOf(const clang::FieldDecl *field) const {
    const auto *found = fields.find(field);
    return found == fields.end() ? llvm::StringRef() : found->second.name;
  }
};

/// Global because clang makes attribute handlers once per process, with no arguments.
FileColors &fileColors();

/// Refuses colors that turn out to have no effect, and warns of public initial values. `written` is
/// the place of every color in the file.
void checkEffect(clang::ASTContext &context, const FileColors &colors,
                 llvm::ArrayRef<clang::SourceLocation> written);

/// Refuses redeclarations that disagree. Returns the `# cleave.declares` lines, with which
/// cleave-split does the same across files.
std::string checkDeclarations(clang::ASTContext &context, const FileColors &colors);

/// Annotates the colored fields of a struct that has just been defined, and records its layout.
void describeRecord(clang::RecordDecl &record);
/// Null unless the type is a struct with colored fields, or an array of them.
const llvm::json::Value *layoutOf(const clang::ASTContext &context, clang::QualType type);
std::string textOf(const llvm::json::Value &layout);

/// Marks the uses of such structs in a function or global, before clang emits it.
void markObjects(clang::Decl &declaration);

void annotate(clang::Decl &declaration, llvm::StringRef text);
clang::StringLiteral *newString(const clang::ASTContext &context, llvm::StringRef text);

/// No option silences an error made here.
template <unsigned Length>
clang::DiagnosticBuilder
report(clang::DiagnosticsEngine &engine, clang::SourceLocation where,
       const char (&format)[Length], // NOLINT(*-avoid-c-arrays): clang's own signature
       clang::DiagnosticsEngine::Level level = clang::DiagnosticsEngine::Error) {
  return engine.Report(where, engine.getCustomDiagID(level, format));
}

inline void refuseNoEffect(clang::DiagnosticsEngine &engine, clang::SourceLocation where,
                           llvm::StringRef place, llvm::StringRef remedy) {
  report(engine, where, "a color has no effect %0; %1") << place << remedy;
}

} // namespace cleave
