// All declarations of one name must agree on its color.
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/SourceManager.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

using namespace clang;

namespace cleave {
namespace {

std::string describe(StringRef color) {
  return color.empty() ? "no color" : ("color '" + color + "'").str();
}

/// Empty for a struct that other files cannot name.
std::string tagOf(const RecordDecl &record) {
  const TypedefNameDecl *alias = record.getTypedefNameForAnonDecl();
  const NamedDecl &named = alias ? static_cast<const NamedDecl &>(*alias) : record;
  if (!isa<CXXRecordDecl>(record))
    return named.getName().str();
  const std::string tag = named.getQualifiedNameAsString();
  return named.getIdentifier() && !record.isTemplated() && record.hasExternalFormalLinkage() &&
                 cast<CXXRecordDecl>(record).getTemplateSpecializationKind() == TSK_Undeclared &&
                 !tag.contains(' ')
             ? tag
             : "";
}

class Declarations final : public ConstDynamicRecursiveASTVisitor {
public:
  Declarations(ASTContext &context, const FileColors &colors)
      : context(context), colors(colors), names(context),
        skipsSystemHeaders(context.getLangOpts().CPlusPlus &&
                           llvm::none_of(colors.attached, [&](SourceLocation where) {
                             return context.getSourceManager().isInSystemHeader(where);
                           })) {}

  bool TraverseDecl(const Decl *decl) override {
    // A block may begin in a system header's macro, or end outside the header.
    if (decl && skipsSystemHeaders && !isa<LinkageSpecDecl>(decl) &&
        context.getSourceManager().isInSystemHeader(decl->getLocation()))
      return true;
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  bool VisitVarDecl(const VarDecl *variable) override {
    if (variable->hasLinkage())
      declare(*variable, wholeVariable, *variable,
              variable->hasDefinition() != VarDecl::DeclarationOnly);
    return true;
  }

  bool VisitFunctionDecl(const FunctionDecl *function) override {
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    for (unsigned index = 0; index < function->getNumParams(); ++index) {
      declare(*function, index, *function->getParamDecl(index), function->isDefined());
      if (method && method->isFirstDecl())
        for (const CXXMethodDecl *overridden : method->overridden_methods())
          compare(*method, index, *method->getParamDecl(index), *overridden->getParamDecl(index));
    }
    return true;
  }

  /// Files may use one tag for different structs, so the field's place is part of its name.
  bool VisitFieldDecl(const FieldDecl *field) override {
    const RecordDecl &owner = *field->getParent();
    const std::string tag = tagOf(owner);
    if (!tag.empty() && !field->getName().empty() && !owner.isInvalidDecl() &&
        !context.getSourceManager().isInSystemHeader(field->getLocation()))
      record(llvm::formatv("{0}.{1}@{2}/{3}", tag, field->getName(), context.getFieldOffset(field),
                           context.getTypeSize(context.getCanonicalTagType(&owner))),
             colors.nameOf(field), field->getLocation());
    return true;
  }

  std::string lines;

private:
  static constexpr unsigned wholeVariable = -1;

  /// The name that the linker sees.
  std::string symbolOf(const NamedDecl &decl) {
    if (const auto *label = decl.getMostRecentDecl()->getAttr<AsmLabelAttr>())
      return label->getLabel().str();
    return context.getLangOpts().CPlusPlus ? names.getName(&decl) : decl.getName().str();
  }

  /// In C++ the first declaration may be in a system header, or instantiated from a template.
  const VarDecl &firstSeen(const NamedDecl &owner, unsigned index, const VarDecl &slot) {
    const Decl *first = owner.getCanonicalDecl();
    const auto *function = dyn_cast<FunctionDecl>(first);
    const VarDecl *candidate = &slot;
    if (context.getLangOpts().CPlusPlus && !first->isImplicit())
      candidate = function ? function->getParamDecl(index) : cast<VarDecl>(first);
    return *firsts.try_emplace({first, index}, candidate).first->second;
  }

  /// `slot` is `owner` itself, or its parameter number `index`.
  void declare(const NamedDecl &owner, unsigned index, const VarDecl &slot, bool isDefined) {
    if (owner.isInvalidDecl() || isa<CXXDeductionGuideDecl>(owner))
      return;
    const VarDecl &first = firstSeen(owner, index, slot);
    const StringRef color = colors.nameOf(&slot);
    if (&first != &slot)
      compare(owner, index, slot, first);
    else if (!owner.isTemplated() && owner.hasExternalFormalLinkage() &&
             (!color.empty() || isDefined || owner.isUsed()))
      record(symbolOf(owner) + (index == wholeVariable ? "" : "#" + std::to_string(index)), color,
             slot.getLocation().isValid() ? slot.getLocation() : owner.getLocation());
  }

  void compare(const NamedDecl &owner, unsigned index, const VarDecl &slot, const VarDecl &first) {
    adoptColor(first);
    if (colors.nameOf(&slot) == colors.nameOf(&first))
      return;
    const std::string part =
        index == wholeVariable ? "" : "parameter " + std::to_string(index + 1) + " of ";
    report(context.getDiagnostics(), slot.getLocation(),
           "%0%1 has %2 here, but %3 in an earlier declaration; give them the same color")
        << part << &owner << describe(colors.nameOf(&slot)) << describe(colors.nameOf(&first));
    report(context.getDiagnostics(), first.getLocation(), "the earlier declaration is here",
           DiagnosticsEngine::Note);
  }

  void record(const std::string &symbol, StringRef color, SourceLocation where) {
    const PresumedLoc place = context.getSourceManager().getPresumedLoc(where);
    std::string line;
    llvm::raw_string_ostream(line)
        << "# cleave.declares " << symbol << ' ' << (color.empty() ? "-" : color) << ' '
        << place.getLine() << ' ' << place.getColumn() << ' ' << place.getFilename();
    // A line break in a file's name would end the comment, and the rest would be assembled.
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, '?');
    lines += line + '\n';
  }

  ASTContext &context;
  const FileColors &colors;
  ASTNameGenerator names;
  /// Those of C++ declare thousands of functions, which take long to mangle.
  bool skipsSystemHeaders;
  llvm::DenseMap<std::pair<const Decl *, unsigned>, const VarDecl *> firsts;
};

} // namespace

std::string checkDeclarations(ASTContext &context, const FileColors &colors) {
  Declarations declarations(context, colors);
  declarations.TraverseAST(context);
  return declarations.lines;
}

} // namespace cleave
