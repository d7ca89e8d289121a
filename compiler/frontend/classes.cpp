// Marks classes with colored members wherever C++ makes, copies or ends one. clang annotates each
// use of a member by itself, so what is left are the bytes that it moves for a whole object:
//
//     T(other), if trivial  =>  T(*__cleave_object(&other, LAYOUT))
//     T(), if trivial       =>  T{}, which clears member by member
//     new T(...)            =>  __cleave_object(new T(...), LAYOUT)
//     T::T() { ... }        =>  T::T() { __cleave_object(this, LAYOUT); ... }
#include "objects.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace cleave {
namespace {

/// This many bytes can be passed or copied in registers, where they have no address.
constexpr int64_t registerBytes = 16;

constexpr llvm::StringLiteral holdAPointer = "keep a pointer to it instead";

class ClassMarker final : public Marker {
public:
  using Marker::Marker;

  void prepare(DeclaratorDecl &declaration) override {
    Marker::prepare(declaration);
    auto *method = dyn_cast<CXXMethodDecl>(&declaration);
    if (!method || fileColors().fields.empty())
      return;
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(method) && !method->isTrivial() &&
        !method->isConsteval())
      markThis(*method);
  }

private:
  /// The library and clang's own code give a pointer its type again before they keep it.
  [[nodiscard]] bool keepsTypes() const {
    return function && (function->isDefaulted() || isInLibrary(*function));
  }

  [[nodiscard]] Mark gaining() const override {
    return keepsTypes() ? Mark::TypedObject : Mark::Object;
  }

  [[nodiscard]] Mark erasing(QualType type) const override {
    if (!keepsTypes())
      return Mark::Erased;
    return type->isVoidPointerType() ? Mark::TypedObject : Mark::TypedErased;
  }

  bool isConstantlyInitialized(const VarDecl &variable) override {
    if (!variable.hasInit())
      return true;
    if (!variable.evaluateValue())
      return false;
    if (sharesBytes(variable.getType()))
      refuse(variable.getLocation(),
             "be an alternative of a variant that is initialised statically", holdAPointer);
    return true;
  }

  /// Whether another member of a union lies over a colored one.
  [[nodiscard]] bool sharesBytes(QualType type) const {
    if (!layoutOf(context, type))
      return false;
    const CXXRecordDecl &record = *context.getBaseElementType(type)->getAsCXXRecordDecl();
    const auto hasBytes = [](const FieldDecl *field) {
      const CXXRecordDecl *member = field->getType()->getAsCXXRecordDecl();
      return !member || !member->isEmpty();
    };
    return (record.isUnion() && llvm::count_if(record.fields(), hasBytes) > 1) ||
           llvm::any_of(record.fields(),
                        [&](const FieldDecl *field) { return sharesBytes(field->getType()); }) ||
           llvm::any_of(record.bases(),
                        [&](const CXXBaseSpecifier &base) { return sharesBytes(base.getType()); });
  }

  [[nodiscard]] bool isInCoroutine() const {
    return function && isa_and_present<CoroutineBodyStmt>(function->getBody());
  }

  void visitVariable(VarDecl &variable) override {
    if (layoutOf(context, variable.getType())) {
      if (variable.isConstexpr())
        refuse(variable.getLocation(), "be 'constexpr'", "declare the variable 'const'");
      else if (variable.isExceptionVariable())
        refuse(variable.getLocation(), "be caught", "throw a pointer to it");
      else if (variable.hasLocalStorage() && isInCoroutine())
        refuse(variable.getLocation(), "be kept in a coroutine", holdAPointer);
    }
    if (!variable.isConstexpr())
      Marker::visitVariable(variable);
  }

  void checkTemporary(const Stmt &statement) override {
    const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(&statement);
    if (!temporary || !layoutOf(context, temporary->getType()))
      return;
    if (temporary->getStorageDuration() > SD_Automatic)
      refuse(temporary->getExprLoc(), "be a static temporary", "give it a variable");
    else if (isInCoroutine())
      refuse(temporary->getExprLoc(), "be kept in a coroutine", holdAPointer);
  }

  void markThis(CXXMethodDecl &method) {
    const llvm::json::Value *layout = layoutBehind(method.getThisType());
    if (!layout || !method.getBody())
      return;
    const bool wipes = isa<CXXDestructorDecl>(method) &&
                       llvm::any_of(method.getParent()->fields(), [](const FieldDecl *field) {
                         return adoptColor(*field) && field->getType().isDestructedType();
                       });
    // The members are wiped where the function ends, so it has to stay a function.
    if (wipes) {
      method.dropAttr<AlwaysInlineAttr>();
      method.addAttr(NoInlineAttr::CreateImplicit(context));
    }
    const auto marked = [&](Stmt *block) {
      Expr *self = CXXThisExpr::Create(context, block->getBeginLoc(), method.getThisType(), true);
      return CompoundStmt::Create(
          context,
          {marks.pointer(wipes ? Mark::Destroyed : Mark::TypedObject, self, *layout), block}, {},
          block->getBeginLoc(), block->getEndLoc());
    };
    if (auto *attempt = dyn_cast<CXXTryStmt>(method.getBody()))
      *attempt->children().begin() = marked(attempt->getTryBlock());
    else
      method.setBody(marked(method.getBody()));
  }

  void noteUse(FunctionDecl *used, SourceLocation where) {
    if (!used)
      return;
    markResult(*used);
    uses[used->getCanonicalDecl()].push_back({where, function});
  }

  /// The library's function wrappers keep a small, trivial callable as bytes, and move those.
  [[nodiscard]] bool losesType(const CXXNewExpr &creation) const {
    const auto *method = dyn_cast_if_present<CXXMethodDecl>(function);
    const QualType type = creation.getAllocatedType();
    return method && isInLibrary(*method) && creation.getNumPlacementArgs() > 0 &&
           llvm::is_contained({"_Base_manager", "_Storage"}, method->getParent()->getName()) &&
           layoutOf(context, type) && type.isTriviallyCopyableType(context);
  }

  [[nodiscard]] bool isInSmallMember(const CXXNewExpr &creation) const {
    if (creation.getNumPlacementArgs() == 0 || !layoutOf(context, creation.getAllocatedType()) ||
        keepsTypes())
      return false;
    const Expr *place = creation.getPlacementArg(0)->IgnoreParenCasts();
    const auto *address = dyn_cast<UnaryOperator>(place);
    if (address && address->getOpcode() == UO_AddrOf)
      place = address->getSubExpr()->IgnoreParens();
    else if (!place->getType()->isConstantArrayType())
      return false;
    return isa<MemberExpr>(place) && !layoutOf(context, place->getType()) &&
           context.getTypeSizeInChars(place->getType()).getQuantity() <= registerBytes;
  }

  void check(const Expr &expression) {
    const SourceLocation where = expression.getExprLoc();
    const bool isSuch = layoutOf(context, expression.getType());
    if (const auto *raise = dyn_cast<CXXThrowExpr>(&expression)) {
      if (raise->getSubExpr() && layoutOf(context, raise->getSubExpr()->getType()))
        refuse(where, "be thrown", "throw a pointer to it");
    } else if (const auto *bits = dyn_cast<BuiltinBitCastExpr>(&expression)) {
      if (isSuch || layoutOf(context, bits->getSubExpr()->getType()))
        refuse(where, "be cast to or from its bits", "use each member by its name");
    } else if (const auto *atomic = dyn_cast<AtomicExpr>(&expression)) {
      if (layoutBehind(atomic->getPtr()->getType()))
        refuse(where, "be atomic", holdAPointer);
    } else if (const auto *creation = dyn_cast<CXXNewExpr>(&expression)) {
      if (losesType(*creation))
        refuse(where, "be part of so small a callable in a std::function or the like",
               "capture it by reference, or capture a std::shared_ptr to it");
      else if (isInSmallMember(*creation))
        refuse(where, "be placed in so small a member of another type",
               "give the member its type, or use std::optional");
    } else if (isSuch && isa<ConstantExpr, SubstNonTypeTemplateParmExpr>(expression)) {
      refuse(where, "be made at compile time", "make it at run time");
    }
  }

  void enter(Stmt &statement) override {
    Marker::enter(statement);
    checkTemporary(statement);
    if (const auto *expression = dyn_cast<Expr>(&statement))
      check(*expression);
    if (auto *name = dyn_cast<DeclRefExpr>(&statement)) {
      noteUse(dyn_cast<FunctionDecl>(name->getDecl()), name->getLocation());
    } else if (auto *member = dyn_cast<MemberExpr>(&statement)) {
      noteUse(dyn_cast<FunctionDecl>(member->getMemberDecl()), member->getMemberLoc());
    } else if (auto *construct = dyn_cast<CXXConstructExpr>(&statement)) {
      noteUse(construct->getConstructor(), construct->getLocation());
      // clang makes such a source in the place of its copy.
      if (construct->isElidable())
        leaveUnmarked(construct->getArg(0));
    } else if (auto *creation = dyn_cast<CXXNewExpr>(&statement)) {
      unmarked.insert(creation->getInitializer());
      for (Expr *place : creation->placement_arguments())
        leaveUnmarked(place);
    }
  }

  void leaveUnmarked(Expr *value) {
    unmarked.insert(value);
    if (auto *conversion = dyn_cast<CastExpr>(value->IgnoreParens()))
      leaveUnmarked(conversion->getSubExpr());
  }

  /// The members that a list leaves out are cleared one by one, but its bases must be there.
  Expr *zeroed(QualType type, SourceLocation where) {
    if (!layoutOf(context, type))
      return new (context) ImplicitValueInitExpr(type);
    llvm::SmallVector<Expr *> bases;
    for (const CXXBaseSpecifier &base : type->getAsCXXRecordDecl()->bases())
      bases.push_back(zeroed(base.getType(), where));
    auto *list = new (context) InitListExpr(context, where, bases, where);
    list->setType(type);
    return marks.notConstant(list);
  }

  Expr *markConstruction(CXXConstructExpr &construct) {
    const CXXConstructorDecl &constructor = *construct.getConstructor();
    const bool canChange = !unmarked.contains(&construct) && construct.getType()->isRecordType();
    if (constructor.isTrivial() && constructor.isDefaultConstructor())
      return canChange && construct.requiresZeroInitialization()
                 ? zeroed(construct.getType(), construct.getLocation())
                 : &construct;
    if (constructor.isCopyOrMoveConstructor() && constructor.isDefaulted() &&
        !construct.isElidable())
      construct.setArg(0, marks.place(Mark::TypedObject, construct.getArg(0)));
    return canChange && constructor.isConstexpr() ? marks.notConstant(&construct) : &construct;
  }

  Expr *markCall(CallExpr &call) {
    const FunctionDecl *callee = call.getDirectCallee();
    const auto *method = dyn_cast_if_present<CXXMethodDecl>(callee);
    if (method && method->isDefaulted() &&
        (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator()))
      for (unsigned index = 0; index < call.getNumArgs(); ++index)
        call.setArg(index, marks.place(Mark::TypedObject, call.getArg(index)));
    return !callee || callee->isConstexpr() ? marks.notConstant(&call) : &call;
  }

  Stmt *replacement(Stmt &statement) override {
    if (auto *construct = dyn_cast<CXXConstructExpr>(&statement))
      return layoutOf(context, construct->getType()) ? markConstruction(*construct) : construct;
    if (auto *call = dyn_cast<CallExpr>(&statement))
      return markCall(*call);
    if (auto *creation = dyn_cast<CXXNewExpr>(&statement)) {
      const llvm::json::Value *layout = layoutBehind(creation->getType());
      const Mark mark = creation->getNumPlacementArgs() > 0 ? gaining() : Mark::TypedObject;
      return layout ? marks.pointer(mark, creation, *layout) : creation;
    }
    if (auto *deletion = dyn_cast<CXXDeleteExpr>(&statement))
      if (const llvm::json::Value *layout = layoutBehind(deletion->getArgument()->getType()))
        *deletion->children().begin() =
            marks.pointer(Mark::TypedObject, deletion->getArgument(), *layout);
    if (unmarked.contains(&statement))
      return &statement;
    if (auto *temporary = dyn_cast<MaterializeTemporaryExpr>(&statement))
      return marks.place(Mark::TypedObject, temporary);
    if (auto *list = dyn_cast<CXXParenListInitExpr>(&statement))
      return marks.notConstant(list);
    return Marker::replacement(statement);
  }

  /// clang looks at the form of these, or they only say where a new object goes.
  llvm::DenseSet<const Stmt *> unmarked;
};

} // namespace

std::unique_ptr<Pass> newClassMarker(ASTContext &context) {
  return std::make_unique<ClassMarker>(context);
}

} // namespace cleave
