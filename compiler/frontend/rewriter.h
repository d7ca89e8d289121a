// Walks the code that clang emits for a function or a global, and lets a pass replace parts of it.
#pragma once

#include "frontend.h"

namespace cleave {

class Rewriter : public Pass {
public:
  explicit Rewriter(clang::ASTContext &context) : context(context) {}

  void prepare(clang::DeclaratorDecl &declaration) override;

protected:
  /// Sees each global and local, and the parameters of C++. It calls `rewriteInitializer`, or not.
  virtual void visitVariable(clang::VarDecl &variable) = 0;
  /// Sees a statement before its parts.
  virtual void enter(clang::Stmt & /*statement*/) {}
  /// Sees it after them, and returns what takes its place.
  virtual clang::Stmt *replacement(clang::Stmt &statement) = 0;

  void rewriteInitializer(clang::VarDecl &variable);

  clang::ASTContext &context;
  /// Null in the initialiser of a global.
  clang::FunctionDecl *function = nullptr;

private:
  clang::Stmt *rewrite(clang::Stmt *statement);
  clang::Expr *rewriteValue(clang::Expr *value);
  clang::Stmt *rewriteDefault(clang::Stmt &statement);
  void rewriteParts(clang::Stmt &statement);
  void rewriteMemberInitializers(clang::CXXConstructorDecl &constructor);

  /// A range of designators shares one initialiser, and instantiations share parts of a template.
  llvm::DenseMap<const clang::Stmt *, clang::Stmt *> rewritten;
};

} // namespace cleave
