// All declarations of one name must agree on its color.
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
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

/// The name that the linker sees.
std::string symbolOf(const NamedDecl &decl) {
  const auto *label = decl.getMostRecentDecl()->getAttr<AsmLabelAttr>();
  return (label ? label->getLabel() : decl.getName()).str();
}

class Declarations final : public ConstDynamicRecursiveASTVisitor {
public:
  Declarations(ASTContext &context, const FileColors &colors) : context(context), colors(colors) {}

  bool VisitVarDecl(const VarDecl *variable) override {
    if (variable->hasLinkage())
      declare(*variable, wholeVariable, *variable,
              variable->hasDefinition() != VarDecl::DeclarationOnly);
    return true;
  }

  bool VisitFunctionDecl(const FunctionDecl *function) override {
    for (unsigned index = 0; index < function->getNumParams(); ++index)
      declare(*function, index, *function->getParamDecl(index), function->isDefined());
    return true;
  }

  /// Files may use one tag for different structs, so the field's place is part of its name.
  bool VisitFieldDecl(const FieldDecl *field) override {
    const RecordDecl &owner = *field->getParent();
    const TypedefNameDecl *alias = owner.getTypedefNameForAnonDecl();
    const StringRef tag = alias ? alias->getName() : owner.getName();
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

  /// `slot` is `owner` itself, or its parameter number `index`.
  void declare(const NamedDecl &owner, unsigned index, const VarDecl &slot, bool isDefined) {
    const auto [first, isFirst] = firsts.try_emplace({owner.getCanonicalDecl(), index}, &slot);
    const StringRef color = colors.nameOf(&slot);
    if (!isFirst)
      compare(owner, index, slot, *first->second);
    else if (owner.hasExternalFormalLinkage() && (!color.empty() || isDefined || owner.isUsed()))
      record(symbolOf(owner) + (index == wholeVariable ? "" : "#" + std::to_string(index)), color,
             slot.getLocation().isValid() ? slot.getLocation() : owner.getLocation());
  }

  void compare(const NamedDecl &owner, unsigned index, const VarDecl &slot, const VarDecl &first) {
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
  llvm::DenseMap<std::pair<const Decl *, unsigned>, const VarDecl *> firsts;
};

} // namespace

std::string checkDeclarations(ASTContext &context, const FileColors &colors) {
  Declarations declarations(context, colors);
  declarations.TraverseAST(context);
  return declarations.lines;
}

} // namespace cleave
