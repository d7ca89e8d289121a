// The pass that marks structs with colored fields. classes.cpp extends it for C++.
#pragma once

#include "marks.h"
#include "rewriter.h"

#include <vector>

namespace cleave {

class Marker : public Rewriter {
public:
  explicit Marker(clang::ASTContext &context) : Rewriter(context), marks(context) {}

  void prepare(clang::DeclaratorDecl &declaration) override;
  void finish() override;

protected:
  struct Use {
    clang::SourceLocation where;
    const clang::FunctionDecl *within;
  };

  void visitVariable(clang::VarDecl &variable) override;
  void enter(clang::Stmt &statement) override;
  clang::Stmt *replacement(clang::Stmt &statement) override;

  /// The marks of a cast to `type`, and of a cast to such a struct.
  [[nodiscard]] virtual Mark erasing(clang::QualType /*type*/) const { return Mark::Erased; }
  [[nodiscard]] virtual Mark gaining() const { return Mark::Object; }
  /// Whether the initial value of this global is in the program file.
  virtual bool isConstantlyInitialized(const clang::VarDecl & /*variable*/) { return true; }
  virtual void checkTemporary(const clang::Stmt & /*statement*/) {}

  /// Both texts must outlive the pass.
  void refuse(clang::SourceLocation where, llvm::StringRef what, llvm::StringRef remedy);
  void markResult(clang::FunctionDecl &returning);
  [[nodiscard]] const llvm::json::Value *layoutBehind(clang::QualType pointer) const;

  Marks marks;
  /// Where each function is named, which leads from an error in a system header to the user's line.
  llvm::DenseMap<const clang::FunctionDecl *, std::vector<Use>> uses;

private:
  struct Refusal {
    Use use;
    llvm::StringRef what;
    llvm::StringRef remedy;
  };

  [[nodiscard]] clang::SourceLocation usersPlace(Use use) const;
  void refuseUnnamedObjects(const clang::Stmt *initial);
  void markCast(clang::CastExpr &conversion);
  void checkStaysInMember(const clang::CallExpr &call);

  std::vector<Refusal> refusals;
};

std::unique_ptr<Pass> newClassMarker(clang::ASTContext &context);

} // namespace cleave
