// clang replaces a read of a constant by its initial value, which would hide it from the checker.
// In C++ a colored constant keeps its type, and is made weak, which stops that from then on. The
// reads that the parser has already marked as constant are made anew.
#include "rewriter.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace cleave {
namespace {

/// The variable that the expression names, and whether clang would use its value instead.
std::pair<VarDecl *, bool> variableNamed(const Stmt &statement) {
  if (const auto *name = dyn_cast<DeclRefExpr>(&statement))
    return {dyn_cast<VarDecl>(const_cast<ValueDecl *>(name->getDecl())),
            name->isNonOdrUse() == NOUR_Constant};
  if (const auto *member = dyn_cast<MemberExpr>(&statement))
    return {dyn_cast<VarDecl>(member->getMemberDecl()), member->isNonOdrUse() == NOUR_Constant};
  return {};
}

class Unfolder final : public Rewriter, DynamicRecursiveASTVisitor {
public:
  using Rewriter::Rewriter;

  void finish() override {
    ShouldVisitTemplateInstantiations = true;
    if (!unfolded.empty() && !context.getDiagnostics().hasErrorOccurred())
      TraverseAST(context);
  }

private:
  /// Says whether clang would have folded the variable.
  bool unfold(VarDecl &variable) {
    if (unfolded.contains(variable.getCanonicalDecl()))
      return true;
    const QualType type = variable.getType();
    const VarDecl *initialized = nullptr;
    if (isa<ParmVarDecl>(variable) || variable.isConstexpr() ||
        !(type.isConstant(context) || type->isReferenceType()) ||
        !(adoptColor(variable) || layoutOf(context, type)) ||
        !variable.getAnyInitializer(initialized) || initialized->getInit()->isValueDependent() ||
        !initialized->evaluateValue())
      return false;
    for (VarDecl *each : variable.redecls())
      each->addAttr(WeakAttr::CreateImplicit(context));
    unfolded.insert(variable.getCanonicalDecl());
    return true;
  }

  bool readsUnfolded(const Stmt *statement) {
    if (!statement || isa<UnaryExprOrTypeTraitExpr, LambdaExpr, ConstantExpr>(statement))
      return false;
    VarDecl *variable = variableNamed(*statement).first;
    return (variable && unfold(*variable)) ||
           llvm::any_of(statement->children(),
                        [&](const Stmt *child) { return readsUnfolded(child); });
  }

  void visitVariable(VarDecl &variable) override {
    // The result can then have another color, or none.
    if (adoptColor(variable) && variable.isNRVOVariable() &&
        variable.getType().isTriviallyCopyableType(context))
      variable.setNRVOVariable(false);
    if (variable.isConstexpr())
      return;
    unfold(variable);
    rewriteInitializer(variable);
    if (isa<ParmVarDecl>(variable) || unfolded.empty() || !readsUnfolded(variable.getInit()))
      return;
    // This drops the value that clang has computed, so the variable is no constant either.
    variable.setInit(variable.getInit());
    if (variable.mightBeUsableInConstantExpressions(context))
      unfolded.insert(variable.getCanonicalDecl());
  }

  Stmt *replacement(Stmt &statement) override {
    const auto [variable, isFolded] = variableNamed(statement);
    const auto *name = dyn_cast<DeclRefExpr>(&statement);
    // A lambda has not captured a local that it took for a constant.
    if (!variable || !unfold(*variable) || !isFolded || !name ||
        (variable->hasLocalStorage() && variable->getDeclContext() != function))
      return &statement;
    mended.insert(name);
    variable->setIsUsed();
    return DeclRefExpr::Create(context, {}, {}, variable, false, name->getLocation(),
                               name->getType(), name->getValueKind());
  }

  // The rest refuses the reads that are left, as in a template's argument.

  bool TraverseDecl(Decl *declaration) override {
    const bool wasInTemplate = isInTemplate;
    if (declaration)
      isInTemplate = declaration->isTemplated();
    DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    isInTemplate = wasInTemplate;
    return true;
  }

  bool VisitExpr(Expr *expression) override {
    const auto [variable, isFolded] = variableNamed(*expression);
    if (variable && isFolded && !isInTemplate && !mended.contains(expression) &&
        unfolded.contains(variable->getCanonicalDecl()) &&
        reported.insert(expression->getExprLoc()).second)
      report(context.getDiagnostics(), expression->getExprLoc(),
             "%0 is secret, so it is not a compile-time constant, as this use takes it to be; "
             "remove its 'const'")
          << variable;
    return true;
  }

  llvm::DenseSet<const VarDecl *> unfolded;
  /// A list keeps them in the form in which it was written.
  llvm::DenseSet<const Expr *> mended;
  llvm::DenseSet<SourceLocation> reported;
  bool isInTemplate = false;
};

} // namespace

std::unique_ptr<Pass> newUnfolder(ASTContext &context) {
  return std::make_unique<Unfolder>(context);
}

} // namespace cleave
