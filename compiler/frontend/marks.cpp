#include "marks.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"

using namespace clang;

namespace cleave {
namespace {

std::string markText(const llvm::json::Value &layout, bool isTyped) {
  return (isTyped ? "typed." : "") + textOf(layout);
}

StringRef nameOf(Mark mark) {
  if (mark == Mark::Destroyed)
    return "__cleave_destroyed";
  return mark == Mark::Erased || mark == Mark::TypedErased ? "__cleave_erased" : "__cleave_object";
}

} // namespace

void annotateLayout(Decl &declaration, const llvm::json::Value &layout) {
  annotate(declaration, "cleave.layout." + markText(layout, declaration.getLangOpts().CPlusPlus));
}

Expr *Marks::convert(Expr *value, QualType type, CastKind kind) {
  return ImplicitCastExpr::Create(context, type, kind, value, nullptr, VK_PRValue, {});
}

FunctionDecl *Marks::functionNamed(StringRef name) {
  FunctionDecl *&function = functions[name];
  if (function)
    return function;
  const QualType type = context.getFunctionType(
      context.VoidPtrTy, {context.VoidPtrTy, context.getPointerType(context.CharTy)}, {});
  function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), {}, {},
                                  &context.Idents.get(name), type, nullptr, SC_Extern);
  llvm::SmallVector<ParmVarDecl *, 2> parameters;
  for (const QualType parameter : type->castAs<FunctionProtoType>()->param_types())
    parameters.push_back(ParmVarDecl::Create(context, function, {}, {}, nullptr, parameter, nullptr,
                                             SC_None, nullptr));
  function->setParams(parameters);
  function->addAttr(AsmLabelAttr::CreateImplicit(context, name));
  function->addAttr(NoThrowAttr::CreateImplicit(context));
  function->addAttr(NoDebugAttr::CreateImplicit(context));
  return function;
}

Expr *Marks::pointer(Mark mark, Expr *pointer, const llvm::json::Value &layout) {
  const SourceLocation where = pointer->getExprLoc();
  FunctionDecl *function = functionNamed(nameOf(mark));
  const QualType type = function->getType();
  const std::string text = markText(layout, mark == Mark::TypedErased || mark == Mark::TypedObject);
  Expr *callee = DeclRefExpr::Create(context, {}, {}, function, false, where, type, VK_PRValue);
  Expr *call = CallExpr::Create(
      context, convert(callee, context.getPointerType(type), CK_FunctionToPointerDecay),
      {convert(pointer, context.VoidPtrTy, CK_BitCast),
       convert(newString(context, text), function->getParamDecl(1)->getType(),
               CK_ArrayToPointerDecay)},
      context.VoidPtrTy, VK_PRValue, where, {});
  return convert(call, pointer->getType(), CK_BitCast);
}

Expr *Marks::place(Mark mark, Expr *place) {
  const QualType type = place->getType();
  const llvm::json::Value *layout = layoutOf(context, type);
  if (!layout)
    return place;
  const SourceLocation where = place->getExprLoc();
  Expr *address = UnaryOperator::Create(context, place, UO_AddrOf, context.getPointerType(type),
                                        VK_PRValue, OK_Ordinary, where, false, {});
  return UnaryOperator::Create(context, pointer(mark, address, *layout), UO_Deref, type, VK_LValue,
                               OK_Ordinary, where, false, {});
}

Expr *Marks::notConstant(Expr *initial) {
  const QualType type = initial->getType();
  const llvm::json::Value *layout = layoutOf(context, type);
  if (!layout || !type->isRecordType() || !initial->isPRValue())
    return initial;
  const SourceLocation where = initial->getBeginLoc();
  Expr *zero = IntegerLiteral::Create(context, llvm::APInt(32, 0), context.IntTy, where);
  Expr *call = pointer(Mark::Object, convert(zero, context.VoidPtrTy, CK_NullToPointer), *layout);
  return BinaryOperator::Create(context, call, initial, BO_Comma, type, VK_PRValue, OK_Ordinary,
                                where, {});
}

} // namespace cleave
