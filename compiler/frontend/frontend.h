// The clang plugin that turns `color(name)` into what cleave-split reads. docs/interfaces.md has
// the format. Its rule is that a color either reaches the bitcode or is an error.
#pragma once

#include "clang/AST/Decl.h"
#include "clang/Basic/Diagnostic.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <memory>
#include <string>

namespace cleave {

struct Color {
  std::string name;
  clang::SourceLocation written;
};

/// What has been seen of one source file.
struct FileColors {
  /// Colors as written or as instantiated, not as inherited from an earlier declaration.
  llvm::MapVector<const clang::VarDecl *, Color> variables;
  llvm::MapVector<const clang::FieldDecl *, Color> fields;
  /// The structs that have colored fields, in themselves or in their members.
  std::map<const clang::RecordDecl *, llvm::json::Value> layouts;
  /// The structs that have been searched for them.
  llvm::DenseSet<const clang::RecordDecl *> described;
  /// The colors that the parser handed over with a declaration. It drops others silently.
  llvm::DenseSet<clang::SourceLocation> attached;
  /// Variables of C that were declared `const`, and had that taken away.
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

/// Records the color that an instantiation has from its template. Says whether it has a color.
bool adoptColor(const clang::VarDecl &variable);
bool adoptColor(const clang::FieldDecl &field);

/// Refuses colors that turn out to have no effect, and warns of public initial values. `written` is
/// the place of every color in the file.
void checkEffect(clang::ASTContext &context, const FileColors &colors,
                 llvm::ArrayRef<clang::SourceLocation> written);

/// Refuses redeclarations that disagree. Returns the `# cleave.declares` lines, with which
/// cleave-split does the same across files.
std::string checkDeclarations(clang::ASTContext &context, const FileColors &colors);

/// Annotates the colored fields of a struct that has been defined, and records its layout.
void describeRecord(clang::RecordDecl &record);
/// Null unless the type is a struct with colored fields, or an array of them.
const llvm::json::Value *layoutOf(const clang::ASTContext &context, clang::QualType type);
std::string textOf(const llvm::json::Value &layout);

/// Changes functions and globals before clang emits them.
class Pass {
public:
  virtual ~Pass() = default;
  virtual void prepare(clang::DeclaratorDecl &declaration) = 0;
  /// Reports what it has refused, once it has seen the whole file.
  virtual void finish() = 0;
};

/// Keeps clang from replacing reads of C++'s colored constants by their values.
std::unique_ptr<Pass> newUnfolder(clang::ASTContext &context);
/// Marks the uses of structs with colored fields.
std::unique_ptr<Pass> newMarker(clang::ASTContext &context);

/// Whether it is part of the standard library of C++.
bool isInLibrary(const clang::Decl &declaration);

constexpr llvm::StringLiteral colorPrefix = "cleave.color.";

/// It does nothing a second time. `where` defaults to the declaration's own place.
void annotate(clang::Decl &declaration, llvm::StringRef text, clang::SourceLocation where = {});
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
