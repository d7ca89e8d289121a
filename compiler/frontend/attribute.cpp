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
  if (isa<FieldDecl>(decl))
    report(engine, where,
           "colors on struct and union fields are not supported yet; color the whole variable");
  else if (isa<TypedefNameDecl>(decl))
    refuseNoEffect(engine, where, "on a typedef", "color each variable of this type");
  else if (isa<FunctionDecl>(decl))
    refuseNoEffect(engine, where, "on a function or its return type",
                   "remove it: a result takes the color of what it is computed from");
  else if (isa<TagDecl>(decl))
    refuseNoEffect(engine, where, "on a struct, union or enum type",
                   "to color a variable, write the color after its name");
  else
    refuseNoEffect(engine, where, "here", "only variables and parameters have colors");
}

/// clang replaces reads of a `const` variable by its initial value, both while parsing and while
/// emitting code, which would hide them from the checker. checkEffect still refuses writes.
void stopFolding(VarDecl &variable) {
  const ASTContext &context = variable.getASTContext();
  if (isa<ParmVarDecl>(variable) || !variable.getType().isConstant(context))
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
  auto *variable = dyn_cast<VarDecl>(decl);
  if (!variable) {
    refuseNonVariable(engine, *decl, where);
    return;
  }

  const auto [color, isFirst] =
      fileColors().variables.insert({variable, Color{.name = name.str(), .written = where}});
  if (isFirst) {
    variable->addAttr(AnnotateAttr::CreateImplicit(context, ("cleave.color." + name).str(), nullptr,
                                                   0, attribute.getRange()));
    stopFolding(*variable);
  } else if (color->second.name != name) {
    report(engine, where, "%0 has two colors, '%1' and '%2'; it can live in only one enclave")
        << variable << color->second.name << name;
  }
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

FileColors &fileColors() {
  static FileColors colors;
  return colors;
}

} // namespace cleave
