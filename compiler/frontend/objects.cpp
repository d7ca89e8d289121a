// Shows cleave-split, which sees no pointer types, where a struct with colored fields is declared,
// copied or cast:
//
//     (void *)p      =>  (void *)__cleave_erased(p, LAYOUT)
//     (struct s *)v  =>  (struct s *)__cleave_object(v, LAYOUT)
//     a = b          =>  *__cleave_erased(&a, LAYOUT) = *__cleave_erased(&b, LAYOUT)
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/AST/Stmt.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace cleave {
namespace {

constexpr llvm::StringLiteral erased = "__cleave_erased";
constexpr llvm::StringLiteral object = "__cleave_object";

class Marker {
public:
  explicit Marker(ASTContext &context) : context(context) {}

  void markVariable(VarDecl &variable) {
    if (const llvm::json::Value *layout = layoutOf(context, variable.getType())) {
      annotate(variable, "cleave.layout." + textOf(*layout));
      if (variable.getTLSKind() != VarDecl::TLS_None || variable.getType()->isAtomicType())
        refuse(variable.getLocation(), "be thread-local or atomic", "keep a pointer to it instead");
    }
    if (!variable.hasLocalStorage())
      refuseUnnamedObjects(variable.getInit());
    else if (variable.hasInit())
      variable.setInit(cast<Expr>(rewrite(variable.getInit())));
  }

  void markFunction(FunctionDecl &function) {
    if (const llvm::json::Value *layout = layoutOf(context, function.getReturnType()))
      annotate(function, "cleave.layout." + textOf(*layout));
    rewrite(function.getBody());
  }

private:
  void refuse(SourceLocation where, StringRef what, StringRef remedy) {
    report(context.getDiagnostics(), where, "a struct with colored fields cannot %0; %1")
        << what << remedy;
  }

  void refuseUnnamedObjects(const Stmt *initial) {
    if (!initial)
      return;
    const auto *literal = dyn_cast<CompoundLiteralExpr>(initial);
    if (literal && layoutOf(context, literal->getType()))
      refuse(literal->getBeginLoc(), "be a static compound literal", "give it a variable");
    for (const Stmt *child : initial->children())
      refuseUnnamedObjects(child);
  }

  Expr *convert(Expr *value, QualType type, CastKind kind) {
    return ImplicitCastExpr::Create(context, type, kind, value, nullptr, VK_PRValue, {});
  }

  /// The same pointer, passed through the function `name`.
  Expr *through(StringRef name, Expr *pointer, const llvm::json::Value &layout) {
    const SourceLocation where = pointer->getExprLoc();
    const QualType text = context.getPointerType(context.CharTy);
    const QualType type = context.getFunctionType(context.VoidPtrTy, {context.VoidPtrTy, text}, {});
    auto *function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {},
                                          &context.Idents.get(name), type, nullptr, SC_Extern);
    llvm::SmallVector<ParmVarDecl *, 2> parameters;
    for (const QualType parameter : type->castAs<FunctionProtoType>()->param_types())
      parameters.push_back(ParmVarDecl::Create(context, function, {}, {}, nullptr, parameter,
                                               nullptr, SC_None, nullptr));
    function->setParams(parameters);
    function->addAttr(NoThrowAttr::CreateImplicit(context));
    function->addAttr(NoDebugAttr::CreateImplicit(context));
    Expr *callee = DeclRefExpr::Create(context, {}, {}, function, false, where, type, VK_PRValue);
    Expr *call = CallExpr::Create(
        context, convert(callee, context.getPointerType(type), CK_FunctionToPointerDecay),
        {convert(pointer, context.VoidPtrTy, CK_BitCast),
         convert(newString(context, textOf(layout)), text, CK_ArrayToPointerDecay)},
        context.VoidPtrTy, VK_PRValue, where, {});
    return convert(call, pointer->getType(), CK_BitCast);
  }

  /// The same place, if it holds no colored field; else with its address passed through `name`.
  Expr *placeThrough(StringRef name, Expr *place) {
    const QualType type = place->getType();
    const llvm::json::Value *layout = layoutOf(context, type);
    if (!layout)
      return place;
    const SourceLocation where = place->getExprLoc();
    Expr *address = UnaryOperator::Create(context, place, UO_AddrOf, context.getPointerType(type),
                                          VK_PRValue, OK_Ordinary, where, false, {});
    return UnaryOperator::Create(context, through(name, address, *layout), UO_Deref, type,
                                 VK_LValue, OK_Ordinary, where, false, {});
  }

  /// Clang copies a constant initialiser in as bytes. Any other it stores field by field.
  Expr *notConstant(InitListExpr *list, const llvm::json::Value &layout) {
    const SourceLocation where = list->getBeginLoc();
    Expr *zero = IntegerLiteral::Create(context, llvm::APInt(32, 0), context.IntTy, where);
    return BinaryOperator::Create(
        context, through(object, convert(zero, context.VoidPtrTy, CK_NullToPointer), layout), list,
        BO_Comma, list->getType(), VK_PRValue, OK_Ordinary, where, {});
  }

  [[nodiscard]] const llvm::json::Value *layoutBehind(QualType pointer) const {
    return pointer->isPointerType() ? layoutOf(context, pointer->getPointeeType()) : nullptr;
  }

  void markCast(CastExpr &conversion) {
    Expr *operand = conversion.getSubExpr();
    const CastKind kind = conversion.getCastKind();
    if (kind == CK_LValueToRValue)
      return conversion.setSubExpr(placeThrough(erased, operand));
    const llvm::json::Value *from = layoutBehind(operand->getType());
    const llvm::json::Value *to = layoutBehind(conversion.getType());
    if (from == to || (kind != CK_BitCast && kind != CK_PointerToIntegral))
      return;
    if (from)
      operand = through(erased, operand, *from);
    conversion.setSubExpr(to ? through(object, operand, *to) : operand);
  }

  /// `memset(&s->first, 0, n)` names one field, but may run on over the colored ones.
  void checkStaysInMember(const CallExpr &call) {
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

  /// Returns what takes the place of `statement`.
  Stmt *rewrite(Stmt *statement) {
    if (!statement || isa<ConstantExpr, UnaryExprOrTypeTraitExpr>(statement))
      return statement;
    // A range of designators shares one initialiser.
    if (Stmt *done = rewritten.lookup(statement))
      return done;
    if (auto *declaration = dyn_cast<DeclStmt>(statement)) {
      for (Decl *declared : declaration->decls())
        if (auto *variable = dyn_cast<VarDecl>(declared))
          markVariable(*variable);
      return statement;
    }
    if (const auto *call = dyn_cast<CallExpr>(statement))
      checkStaysInMember(*call);
    for (Stmt *&child : statement->children())
      child = rewrite(child);
    Stmt *result = marked(statement);
    rewritten[statement] = result;
    return result;
  }

  Stmt *marked(Stmt *statement) {
    if (auto *conversion = dyn_cast<CastExpr>(statement)) {
      markCast(*conversion);
      const llvm::json::Value *layout = layoutBehind(conversion->getType());
      if (layout && conversion->getCastKind() == CK_IntegralToPointer)
        return through(object, conversion, *layout);
    }
    if (auto *assignment = dyn_cast<BinaryOperator>(statement);
        assignment && assignment->getOpcode() == BO_Assign)
      assignment->setLHS(placeThrough(erased, assignment->getLHS()));
    if (auto *literal = dyn_cast<CompoundLiteralExpr>(statement))
      return placeThrough(object, literal);
    if (auto *list = dyn_cast<InitListExpr>(statement); list && list->getType()->isRecordType())
      if (const llvm::json::Value *layout = layoutOf(context, list->getType()))
        return notConstant(list, *layout);
    return statement;
  }

  ASTContext &context;
  llvm::DenseMap<const Stmt *, Stmt *> rewritten;
};

} // namespace

void markObjects(Decl &declaration) {
  if (fileColors().layouts.empty() || declaration.isInvalidDecl())
    return;
  Marker marker(declaration.getASTContext());
  if (auto *variable = dyn_cast<VarDecl>(&declaration))
    marker.markVariable(*variable);
  auto *function = dyn_cast<FunctionDecl>(&declaration);
  if (function && function->doesThisDeclarationHaveABody())
    marker.markFunction(*function);
}

} // namespace cleave
