// Checks that need the whole declaration, or the whole function, round a color.
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Analysis/CFG.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cleave {
namespace {

/// False for the parameters in a function pointer's or a typedef's type.
bool belongsToFunction(const ParmVarDecl &parameter) {
  const auto *function = dyn_cast<FunctionDecl>(parameter.getDeclContext());
  return function && llvm::is_contained(function->parameters(), &parameter);
}

void checkVariable(ASTContext &context, const VarDecl &variable, SourceLocation where) {
  DiagnosticsEngine &engine = context.getDiagnostics();
  const auto *function = dyn_cast<FunctionDecl>(variable.getDeclContext());
  if (function && function->isConsteval()) {
    refuseNoEffect(engine, where, "in a 'consteval' function", "compute secrets at run time");
  } else if (function && variable.hasLocalStorage() &&
             isa_and_present<CoroutineBodyStmt>(function->getBody())) {
    report(engine, where,
           "a variable of a coroutine cannot have a color, since its frame is the host's; "
           "move the work on secrets to an ordinary function");
  } else if (const auto *parameter = dyn_cast<ParmVarDecl>(&variable)) {
    if (!belongsToFunction(*parameter))
      refuseNoEffect(engine, where, "on a parameter of a function pointer or function type",
                     "color the parameter of the function itself");
  } else if (variable.hasAttr<AliasAttr>()) {
    refuseNoEffect(engine, where, "on an alias", "use the colored variable by its own name");
  } else if (variable.getStorageClass() == SC_Register && variable.isFileVarDecl()) {
    refuseNoEffect(engine, where, "on a global register variable", "use an ordinary variable");
  } else if (context.getLangOpts().CPlusPlus) {
    if (variable.isConstexpr())
      refuseNoEffect(engine, where, "on a 'constexpr' variable", "declare it 'const'");
  } else if (variable.isConstexpr() || variable.getType().isConstant(context)) {
    // `const` comes back when a type is deduced.
    refuseNoEffect(engine, where, "on a 'constexpr' variable or a constant of deduced type",
                   "declare it 'const', with its type written out");
  }
}

/// A string literal whose text or address is part of `initial`.
const StringLiteral *findLiteral(const Stmt *initial) {
  if (!initial || isa<UnaryExprOrTypeTraitExpr, CallExpr, StmtExpr>(initial))
    return nullptr;
  if (const auto *literal = dyn_cast<StringLiteral>(initial))
    return literal->getLength() > 0 ? literal : nullptr;
  for (const Stmt *child : initial->children())
    if (const StringLiteral *literal = findLiteral(child))
      return literal;
  return nullptr;
}

/// The variable that holds the place `target`, if no pointer lies between them.
const VarDecl *variableHolding(const Expr *target) {
  target = target->IgnoreParens();
  if (const auto *name = dyn_cast<DeclRefExpr>(target))
    return dyn_cast<VarDecl>(name->getDecl());
  const Expr *whole = nullptr;
  if (const auto *member = dyn_cast<MemberExpr>(target))
    whole = member->getBase();
  else if (const auto *element = dyn_cast<ArraySubscriptExpr>(target))
    whole = element->getBase();
  else if (const auto *unary = dyn_cast<UnaryOperator>(target))
    whole = unary->getOpcode() == UO_Deref ? unary->getSubExpr() : nullptr;
  if (!whole || whole->IgnoreParenImpCasts()->getType()->isPointerType())
    return nullptr;
  return variableHolding(whole->IgnoreParenImpCasts());
}

/// A handler's variable has no statement that declares it.
bool isDeclaredByStatement(const VarDecl &variable) {
  return variable.isLocalVarDecl() && variable.hasLocalStorage() &&
         !variable.isExceptionVariable() && !variable.isTemplated();
}

/// Gives back the errors that were lost with `const`.
class ConstantWrites final : public ConstDynamicRecursiveASTVisitor {
public:
  explicit ConstantWrites(const FileColors &colors) : colors(colors) {}

  bool VisitBinaryOperator(const BinaryOperator *operation) override {
    if (operation->isAssignmentOp())
      check(operation->getLHS());
    return true;
  }

  bool VisitUnaryOperator(const UnaryOperator *operation) override {
    if (operation->isIncrementDecrementOp())
      check(operation->getSubExpr());
    return true;
  }

private:
  void check(const Expr *target) const {
    const VarDecl *variable = variableHolding(target);
    if (variable && colors.readOnly.contains(variable))
      report(variable->getASTContext().getDiagnostics(), target->getExprLoc(),
             "cannot assign to %0, which is declared 'const'")
          << variable;
  }

  const FileColors &colors;
};

/// Such a pointer is only an offset, which would lead to the host's bytes.
class MemberPointers final : public ConstDynamicRecursiveASTVisitor {
public:
  MemberPointers() { ShouldVisitTemplateInstantiations = true; }

  bool VisitUnaryOperator(const UnaryOperator *operation) override {
    const auto *name = dyn_cast<DeclRefExpr>(operation->getSubExpr());
    if (!name || operation->getOpcode() != UO_AddrOf)
      return true;
    const auto *indirect = dyn_cast<IndirectFieldDecl>(name->getDecl());
    const auto *field = indirect ? indirect->getAnonField() : dyn_cast<FieldDecl>(name->getDecl());
    if (field && adoptColor(*field) && reported.insert(operation->getExprLoc()).second)
      report(field->getASTContext().getDiagnostics(), operation->getExprLoc(),
             "%0 has a color, so there can be no pointer to it as a member; "
             "use a lambda that names it")
          << field;
    return true;
  }

private:
  llvm::DenseSet<SourceLocation> reported;
};

/// clang annotates a local where it is declared, so a declaration that is always jumped over, as
/// at the head of a `switch`, would leave the variable without its color.
void checkDeclarationsAreReached(ASTContext &context, const Decl &function,
                                 const FileColors &colors) {
  CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  const auto graph = CFG::buildCFG(&function, function.getBody(), &context, options);
  if (!graph) {
    report(context.getDiagnostics(), function.getLocation(),
           "cannot follow the control flow of this function, which has colored locals");
    return;
  }

  llvm::DenseSet<const Decl *> declared;
  llvm::DenseSet<const Decl *> used;
  llvm::DenseSet<const CFGBlock *> seen;
  llvm::SmallVector<const CFGBlock *> pending{&graph->getEntry()};
  while (!pending.empty()) {
    const CFGBlock *block = pending.pop_back_val();
    if (!block || !seen.insert(block).second)
      continue;
    llvm::append_range(pending, block->succs());
    for (const CFGElement &element : *block) {
      const auto step = element.getAs<CFGStmt>();
      if (!step)
        continue;
      if (const auto *declaration = dyn_cast<DeclStmt>(step->getStmt()))
        declared.insert_range(declaration->decls());
      else if (const auto *name = dyn_cast<DeclRefExpr>(step->getStmt()))
        used.insert(name->getDecl());
    }
  }

  for (const auto &[variable, color] : colors.variables)
    if (isDeclaredByStatement(*variable) &&
        variable->getDeclContext() == Decl::castToDeclContext(&function) &&
        used.contains(variable) && !declared.contains(variable))
      refuseNoEffect(context.getDiagnostics(), color.written,
                     "on a declaration that is always jumped over",
                     "declare the variable before the 'switch' or 'goto'");
}

} // namespace

void checkEffect(ASTContext &context, const FileColors &colors, ArrayRef<SourceLocation> written) {
  DiagnosticsEngine &engine = context.getDiagnostics();
  // After an error of its own, clang drops whole declarations and statements.
  const bool parsed = engine.getNumErrors() == colors.refusals;
  for (const SourceLocation where : written)
    if (parsed && !colors.attached.contains(where))
      refuseNoEffect(engine, context.getSourceManager().getFileLoc(where), "here",
                     "only variables, parameters and fields have colors");

  llvm::DenseSet<const Decl *> functions;
  llvm::DenseSet<SourceLocation> checked;
  for (const auto &[variable, color] : colors.variables) {
    // A template stands for its instantiations.
    const bool isFirst = checked.insert(variable->getLocation()).second;
    if (isFirst)
      checkVariable(context, *variable, color.written);
    if (const StringLiteral *literal = findLiteral(variable->getInit()); literal && isFirst)
      report(engine, literal->getBeginLoc(),
             "this initial value of %0 is public, because it is part of the program file; "
             "make secrets at run time, with cleave_random or cleave_classify_bytes",
             DiagnosticsEngine::Warning)
          << variable;
    if (parsed && isDeclaredByStatement(*variable)) {
      const Decl *function = Decl::castFromDeclContext(variable->getDeclContext());
      if (functions.insert(function).second)
        checkDeclarationsAreReached(context, *function, colors);
    }
  }
  if (!colors.readOnly.empty())
    ConstantWrites(colors).TraverseAST(context);
  if (context.getLangOpts().CPlusPlus && !colors.fields.empty())
    MemberPointers().TraverseAST(context);
}

} // namespace cleave
