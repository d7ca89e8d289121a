#include "rewriter.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ExprConcepts.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace cleave {

void Rewriter::prepare(DeclaratorDecl &declaration) {
  function = dyn_cast<FunctionDecl>(&declaration);
  if (!function)
    return visitVariable(cast<VarDecl>(declaration));
  if (function->isConsteval())
    return;
  if (context.getLangOpts().CPlusPlus)
    for (ParmVarDecl *parameter : function->parameters())
      visitVariable(*parameter);
  if (auto *constructor = dyn_cast<CXXConstructorDecl>(function))
    rewriteMemberInitializers(*constructor);
  rewrite(function->getBody());
}

void Rewriter::rewriteInitializer(VarDecl &variable) {
  if (!variable.hasInit() || isa<ParmVarDecl>(variable))
    return;
  // Setting it also drops its value, which a constant of C++ must keep.
  Expr *initial = rewriteValue(variable.getInit());
  if (initial != variable.getInit() || !context.getLangOpts().CPlusPlus ||
      layoutOf(context, variable.getType()))
    variable.setInit(initial);
  if (auto *whole = dyn_cast<DecompositionDecl>(&variable))
    for (BindingDecl *binding : whole->flat_bindings())
      if (VarDecl *holder = binding->getHoldingVar())
        visitVariable(*holder);
}

/// The initialiser of a base is a constructor or a list, which can stay.
void Rewriter::rewriteMemberInitializers(CXXConstructorDecl &constructor) {
  for (CXXCtorInitializer *each : constructor.inits()) {
    Expr *initial = rewriteValue(each->getInit());
    if (initial == each->getInit() || !each->isAnyMemberInitializer())
      continue;
    const auto anew = [&](auto *member) {
      return CXXCtorInitializer(context, member, each->getMemberLocation(), each->getLParenLoc(),
                                initial, each->getRParenLoc());
    };
    *each = each->isMemberInitializer() ? anew(each->getMember()) : anew(each->getIndirectMember());
  }
}

Expr *Rewriter::rewriteValue(Expr *value) { return cast_if_present<Expr>(rewrite(value)); }

Stmt *Rewriter::rewrite(Stmt *statement) {
  if (!statement || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr>(statement))
    return statement;
  if (Stmt *done = rewritten.lookup(statement))
    return done;
  enter(*statement);
  rewriteParts(*statement);
  Stmt *result = replacement(*rewriteDefault(*statement));
  rewritten[statement] = result;
  rewritten[result] = result;
  return result;
}

/// A default argument or member initialiser is not a child of the expression that uses it.
Stmt *Rewriter::rewriteDefault(Stmt &statement) {
  if (auto *use = dyn_cast<CXXDefaultArgExpr>(&statement)) {
    if (Expr *value = rewriteValue(use->getExpr()); value != use->getExpr())
      return CXXDefaultArgExpr::Create(context, use->getUsedLocation(), use->getParam(), value,
                                       use->getUsedContext());
  } else if (auto *use = dyn_cast<CXXDefaultInitExpr>(&statement)) {
    if (Expr *value = rewriteValue(use->getExpr()); value != use->getExpr())
      return CXXDefaultInitExpr::Create(context, use->getUsedLocation(), use->getField(),
                                        use->getUsedContext(), value);
  }
  return &statement;
}

void Rewriter::rewriteParts(Stmt &statement) {
  if (isa<ConstantExpr>(statement))
    return;
  if (auto *declaration = dyn_cast<DeclStmt>(&statement)) {
    for (Decl *declared : declaration->decls())
      if (auto *variable = dyn_cast<VarDecl>(declared))
        visitVariable(*variable);
    return;
  }
  // Its body is that of a function, which has a turn of its own.
  if (auto *lambda = dyn_cast<LambdaExpr>(&statement)) {
    for (Expr *&capture : lambda->capture_inits())
      capture = rewriteValue(capture);
    return;
  }
  if (auto *handler = dyn_cast<CXXCatchStmt>(&statement); handler && handler->getExceptionDecl())
    visitVariable(*handler->getExceptionDecl());
  if (auto *shared = dyn_cast<OpaqueValueExpr>(&statement))
    rewrite(shared->getSourceExpr());
  if (auto *list = dyn_cast<InitListExpr>(&statement); list && list->hasArrayFiller())
    list->setArrayFiller(rewriteValue(list->getArrayFiller()));
  if (auto *list = dyn_cast<CXXParenListInitExpr>(&statement); list && list->getArrayFiller())
    list->setArrayFiller(rewriteValue(list->getArrayFiller()));
  for (Stmt *&child : statement.children())
    child = rewrite(child);
}

} // namespace cleave
