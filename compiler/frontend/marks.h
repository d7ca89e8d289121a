// Builds the calls and annotations by which cleave-split finds structs with colored fields.
#pragma once

#include "frontend.h"

namespace cleave {

enum class Mark : uint8_t {
  /// The pointer loses the type here.
  Erased,
  /// It gains it.
  Object,
  /// The same two where it has the type whenever it is kept in memory.
  TypedErased,
  TypedObject,
  /// The function is the destructor of the object.
  Destroyed
};

class Marks {
public:
  explicit Marks(clang::ASTContext &context) : context(context) {}

  /// The same pointer, passed through the mark's function.
  clang::Expr *pointer(Mark mark, clang::Expr *pointer, const llvm::json::Value &layout);
  /// The same place, with its address marked if it holds a colored field.
  clang::Expr *place(Mark mark, clang::Expr *place);
  /// Clang copies a constant initialiser in as bytes. This one it stores field by field.
  clang::Expr *notConstant(clang::Expr *initial);

private:
  clang::Expr *convert(clang::Expr *value, clang::QualType type, clang::CastKind kind);
  clang::FunctionDecl *functionNamed(llvm::StringRef name);

  clang::ASTContext &context;
  llvm::StringMap<clang::FunctionDecl *> functions;
};

/// Marks a variable or member that holds such structs, or a function that returns one.
void annotateLayout(clang::Decl &declaration, const llvm::json::Value &layout);

} // namespace cleave
