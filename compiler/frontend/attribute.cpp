// `__attribute__((__cleave_color__("name")))`, at the moment when the parser attaches it.
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/ParsedAttrInfo.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/ParsedAttr.h"

#include <array>

using namespace clang;

namespace cleave {
namespace {

constexpr unsigned maxNameLength = 63;

/// The attribute's argument if it can name an enclave. Otherwise empty, after an error.
StringRef checkedName(DiagnosticsEngine &engine, const ParsedAttr &attribute,
                      SourceLocation where) {
  const auto *literal =
      attribute.isArgExpr(0) ? dyn_cast<StringLiteral>(attribute.getArgAsExpr(0)) : nullptr;
  const StringRef name = literal ? literal->getBytes() : "";
  if (!isValidAsciiIdentifier(name) || name.size() > maxNameLength) {
    report(engine, where,
           "the name of a color must be an identifier of at most %0 ASCII characters, "
           "as in color(vault)")
        << maxNameLength;
    return {};
  }
  if (name == "host") {
    report(engine, where,
           "'host' cannot name an enclave; remove the color to leave this in the host, "
           "or choose another name");
    return {};
  }
  return name;
}

void refuseNonVariable(DiagnosticsEngine &engine, const Decl &decl, SourceLocation where) {
  if (isa<TypedefNameDecl>(decl))
    refuseNoEffect(engine, where, "on a typedef", "color each variable of this type");
  else if (isa<FunctionDecl>(decl))
    refuseNoEffect(engine, where, "on a function or its return type",
                   "remove it: a result takes the color of what it is computed from");
  else if (isa<TagDecl>(decl))
    refuseNoEffect(engine, where, "on a struct, union or enum type",
                   "to color a variable, write the color after its name");
  else
    refuseNoEffect(engine, where, "here", "only variables, parameters and fields have colors");
}

/// clang replaces reads of a `const` variable by its initial value, both while parsing and while
/// emitting code, which would hide them from the checker. checkEffect still refuses writes.
/// In C++ the type chooses among overloads, so it stays, and folding.cpp takes over.
void stopFolding(VarDecl &variable) {
  const ASTContext &context = variable.getASTContext();
  if (context.getLangOpts().CPlusPlus || isa<ParmVarDecl>(variable) ||
      !variable.getType().isConstant(context))
    return;
  Qualifiers qualifiers;
  const QualType bare = context.getUnqualifiedArrayType(variable.getType(), qualifiers);
  qualifiers.removeConst();
  variable.setType(context.getQualifiedType(bare, qualifiers));
  fileColors().readOnly.insert(&variable);
}

void attach(Decl *decl, const ParsedAttr &attribute) {
  ASTContext &context = decl->getASTContext();
  DiagnosticsEngine &engine = context.getDiagnostics();
  const SourceLocation where = context.getSourceManager().getFileLoc(attribute.getLoc());
  fileColors().attached.insert(attribute.getLoc());

  const StringRef name = checkedName(engine, attribute, where);
  if (name.empty())
    return;
  const auto isFirst = [&](auto &colors, const auto *named) {
    const auto [color, isNew] = colors.insert({named, Color{.name = name.str(), .written = where}});
    if (color->second.name != name)
      report(engine, where, "%0 has two colors, '%1' and '%2'; it can live in only one enclave")
          << named << color->second.name << name;
    return isNew;
  };
  auto *variable = dyn_cast<VarDecl>(decl);
  if (const auto *field = dyn_cast<FieldDecl>(decl)) {
    // Instantiations learn their colors from the annotation.
    if (isFirst(fileColors().fields, field) && field->isTemplated())
      annotate(*decl, (colorPrefix + name).str(), where);
  } else if (!variable) {
    refuseNonVariable(engine, *decl, where);
  } else if (isFirst(fileColors().variables, variable)) {
    annotate(*variable, (colorPrefix + name).str(), where);
    stopFolding(*variable);
  }
}

template <typename Named>
bool adopt(llvm::MapVector<const Named *, Color> &colors, const Named &named) {
  for (const auto *annotation : named.template specific_attrs<AnnotateAttr>())
    if (StringRef name = annotation->getAnnotation();
        name.consume_front(colorPrefix) && !annotation->isInherited())
      colors.insert({&named, Color{.name = name.str(), .written = annotation->getLocation()}});
  return colors.contains(&named);
}

class ColorAttribute final : public ParsedAttrInfo {
public:
  ColorAttribute() {
    static constexpr std::array spellings{
        Spelling{.Syntax = ParsedAttr::AS_GNU, .NormalizedFullName = "cleave_color"}};
    Spellings = spellings;
    NumArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema & /*sema*/, Decl *decl,
                                   const ParsedAttr &attribute) const override {
    const DiagnosticsEngine &engine = decl->getASTContext().getDiagnostics();
    const unsigned errorsBefore = engine.getNumErrors();
    attach(decl, attribute);
    fileColors().refusals += engine.getNumErrors() - errorsBefore;
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<ColorAttribute> registration("cleave-color", "");

} // namespace

bool adoptColor(const VarDecl &variable) { return adopt(fileColors().variables, variable); }
bool adoptColor(const FieldDecl &field) { return adopt(fileColors().fields, field); }

void annotate(Decl &declaration, StringRef text, SourceLocation where) {
  if (llvm::none_of(declaration.specific_attrs<AnnotateAttr>(),
                    [&](const AnnotateAttr *each) { return each->getAnnotation() == text; }))
    declaration.addAttr(
        AnnotateAttr::CreateImplicit(declaration.getASTContext(), text, nullptr, 0,
                                     where.isValid() ? where : declaration.getLocation()));
}

StringLiteral *newString(const ASTContext &context, StringRef text) {
  return StringLiteral::Create(context, text, StringLiteralKind::Ordinary, /*Pascal=*/false,
                               context.getStringLiteralArrayType(context.CharTy, text.size()),
                               SourceLocation());
}

FileColors &fileColors() {
  static FileColors colors;
  return colors;
}

} // namespace cleave
