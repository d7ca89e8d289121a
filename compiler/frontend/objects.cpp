// Shows cleave-split, which sees no pointer types, where a struct with colored fields is declared,
// copied or cast:
//
//     (void *)p      =>  (void *)__cleave_erased(p, LAYOUT)
//     (struct s *)v  =>  (struct s *)__cleave_object(v, LAYOUT)
//     a = b          =>  *__cleave_erased(&a, LAYOUT) = *__cleave_erased(&b, LAYOUT)
#include "objects.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cleave {

void Marker::prepare(DeclaratorDecl &declaration) {
  if (fileColors().fields.empty())
    return;
  if (auto *defined = dyn_cast<FunctionDecl>(&declaration))
    markResult(*defined);
  Rewriter::prepare(declaration);
}

void Marker::finish() {
  llvm::DenseSet<SourceLocation> reported;
  for (const auto &[use, what, remedy] : refusals)
    if (const SourceLocation where = usersPlace(use); reported.insert(where).second)
      report(context.getDiagnostics(), where,
             "%select{a struct with colored fields|a class with colored members}0 cannot %1; %2")
          << context.getLangOpts().CPlusPlus << what << remedy;
}

SourceLocation Marker::usersPlace(Use use) const {
  std::vector<Use> pending{use};
  llvm::DenseSet<const FunctionDecl *> seen;
  for (size_t next = 0; next < pending.size(); ++next) {
    const auto [where, within] = pending[next];
    if (!context.getSourceManager().isInSystemHeader(where))
      return where;
    if (within && seen.insert(within).second)
      llvm::append_range(pending, uses.lookup(within->getCanonicalDecl()));
  }
  return use.where;
}

void Marker::refuse(SourceLocation where, StringRef what, StringRef remedy) {
  refusals.push_back({{where, function}, what, remedy});
}

void Marker::markResult(FunctionDecl &returning) {
  if (const llvm::json::Value *layout = layoutOf(context, returning.getReturnType()))
    annotateLayout(returning, *layout);
}

void Marker::visitVariable(VarDecl &variable) {
  if (const llvm::json::Value *layout = layoutOf(context, variable.getType())) {
    annotateLayout(variable, *layout);
    if (variable.getTLSKind() != VarDecl::TLS_None || variable.getType()->isAtomicType())
      refuse(variable.getLocation(), "be thread-local or atomic", "keep a pointer to it instead");
  }
  if (variable.hasLocalStorage() || !isConstantlyInitialized(variable))
    rewriteInitializer(variable);
  else
    refuseUnnamedObjects(variable.getInit());
}

void Marker::refuseUnnamedObjects(const Stmt *initial) {
  if (!initial)
    return;
  const auto *literal = dyn_cast<CompoundLiteralExpr>(initial);
  if (literal && layoutOf(context, literal->getType()))
    refuse(literal->getBeginLoc(), "be a static compound literal", "give it a variable");
  checkTemporary(*initial);
  for (const Stmt *child : initial->children())
    refuseUnnamedObjects(child);
}

const llvm::json::Value *Marker::layoutBehind(QualType pointer) const {
  return pointer->isPointerType() ? layoutOf(context, pointer->getPointeeType()) : nullptr;
}

void Marker::markCast(CastExpr &conversion) {
  Expr *operand = conversion.getSubExpr();
  const CastKind kind = conversion.getCastKind();
  if (kind == CK_LValueToRValue)
    return conversion.setSubExpr(marks.place(erasing(conversion.getType()), operand));
  if (kind == CK_LValueBitCast &&
      layoutOf(context, operand->getType()) != layoutOf(context, conversion.getType()))
    return conversion.setSubExpr(marks.place(erasing(conversion.getType()), operand));
  const llvm::json::Value *from = layoutBehind(operand->getType());
  const llvm::json::Value *to = layoutBehind(conversion.getType());
  if (from == to || (kind != CK_BitCast && kind != CK_PointerToIntegral))
    return;
  if (from)
    operand = marks.pointer(erasing(conversion.getType()), operand, *from);
  conversion.setSubExpr(to ? marks.pointer(gaining(), operand, *to) : operand);
}

/// `memset(&s->first, 0, n)` names one field, but may run on over the colored ones.
void Marker::checkStaysInMember(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  const unsigned kind = callee ? callee->getMemoryFunctionKind() : 0;
  if (!llvm::is_contained({Builtin::BImemset, Builtin::BImemcpy, Builtin::BImemmove}, kind) ||
      call.getNumArgs() < 3)
    return;
  const auto length = call.getArg(2)->getIntegerConstantExpr(context);
  for (const Expr *argument : {call.getArg(0), call.getArg(1)}) {
    argument = argument->IgnoreParenCasts();
    if (const auto *address = dyn_cast<UnaryOperator>(argument))
      argument =
          address->getOpcode() == UO_AddrOf ? address->getSubExpr()->IgnoreParens() : nullptr;
    else if (!argument->getType()->isArrayType())
      continue;
    const auto *member = dyn_cast_if_present<MemberExpr>(argument);
    const auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    if (field && length && fileColors().layouts.contains(field->getParent()) &&
        field->getFieldIndex() + 1 < field->getParent()->getNumFields() &&
        *length > context.getTypeSizeInChars(field->getType()).getQuantity())
      refuse(member->getExprLoc(), "be copied or filled from one field on into the next",
             "pass the whole struct, or each field by itself");
  }
}

void Marker::enter(Stmt &statement) {
  if (const auto *call = dyn_cast<CallExpr>(&statement))
    checkStaysInMember(*call);
}

Stmt *Marker::replacement(Stmt &statement) {
  if (auto *conversion = dyn_cast<CastExpr>(&statement)) {
    markCast(*conversion);
    const llvm::json::Value *layout = layoutBehind(conversion->getType());
    if (layout && conversion->getCastKind() == CK_IntegralToPointer)
      return marks.pointer(gaining(), conversion, *layout);
    if (conversion->getCastKind() == CK_LValueBitCast)
      return marks.place(gaining(), conversion);
  }
  if (auto *assignment = dyn_cast<BinaryOperator>(&statement);
      assignment && assignment->getOpcode() == BO_Assign)
    assignment->setLHS(marks.place(Mark::Erased, assignment->getLHS()));
  if (auto *literal = dyn_cast<CompoundLiteralExpr>(&statement); literal && literal->isGLValue())
    return marks.place(Mark::Object, literal);
  if (auto *list = dyn_cast<InitListExpr>(&statement))
    return marks.notConstant(list);
  return &statement;
}

std::unique_ptr<Pass> newMarker(ASTContext &context) {
  return context.getLangOpts().CPlusPlus ? newClassMarker(context)
                                         : std::make_unique<Marker>(context);
}

} // namespace cleave
