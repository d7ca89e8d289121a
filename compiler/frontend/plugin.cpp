// Sees each declaration before clang emits it, and runs the checks once the file is parsed.
#include "frontend.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/Module.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

#include <vector>

using namespace clang;

namespace cleave {
namespace {

struct Options {
  /// The output will not pass through cleave-split.
  bool native = false;
  /// The color of the whole file, if it has one.
  std::string color;
};

/// Finds the functions and globals of C++, with those that clang has written or instantiated.
class Definitions final : public DynamicRecursiveASTVisitor {
public:
  Definitions() {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool VisitFunctionDecl(FunctionDecl *function) override {
    if (function->doesThisDeclarationHaveABody())
      found.push_back(function);
    return true;
  }

  bool VisitVarDecl(VarDecl *variable) override {
    adoptColor(*variable);
    if (variable->isFileVarDecl())
      found.push_back(variable);
    return true;
  }

  std::vector<DeclaratorDecl *> found;
};

class Consumer final : public ASTConsumer {
public:
  Consumer(CompilerInstance &compiler, Options options)
      : compiler(compiler), options(std::move(options)) {
    fileColors() = {};
    // Only the tokens show a color in a place, such as a cast, where the parser drops attributes.
    const IdentifierInfo *marker = compiler.getPreprocessor().getIdentifierInfo("__cleave_color__");
    compiler.getPreprocessor().setTokenWatcher([this, marker](const Token &token) {
      if (token.is(tok::identifier) && token.getIdentifierInfo() == marker)
        written.push_back(token.getLocation());
    });
  }

  void Initialize(ASTContext &context) override {
    if (context.getLangOpts().CPlusPlus)
      passes.push_back(newUnfolder(context));
    passes.push_back(newMarker(context));
  }

  void HandleTagDeclDefinition(TagDecl *tag) override {
    if (auto *record = dyn_cast<RecordDecl>(tag))
      describeRecord(*record);
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      prepareIfUrgent(*declaration);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override { prepare(*variable); }

  void HandleInlineFunctionDefinition(FunctionDecl *function) override {
    if (function->hasAttr<UsedAttr>() || function->hasAttr<ConstructorAttr>() ||
        function->hasAttr<DestructorAttr>())
      prepare(*function);
  }

  void HandleTranslationUnit(ASTContext &context) override {
    const FileColors &colors = fileColors();
    Definitions definitions;
    if (context.getLangOpts().CPlusPlus && !written.empty())
      definitions.TraverseAST(context);
    for (DeclaratorDecl *definition : definitions.found)
      prepare(*definition);
    checkEffect(context, colors, written);
    for (const auto &pass : passes)
      pass->finish();
    std::string records = checkDeclarations(context, colors);
    if (!options.color.empty())
      records += "# cleave.library " + options.color + "\n";

    const SourceManager &sources = context.getSourceManager();
    // The files that import it would use its classes and constants without knowing their colors.
    if (const Module *unit = context.getCurrentNamedModule();
        unit && !unit->isModuleImplementation() && !written.empty())
      report(context.getDiagnostics(), sources.getFileLoc(written.front()),
             "a module that can be imported would lose its colors; declare this in a header");
    if (!options.native)
      emitAssembly(context, records);
    else if (!written.empty() || !options.color.empty())
      report(context.getDiagnostics(),
             written.empty() ? sources.getLocForStartOfFile(sources.getMainFileID())
                             : sources.getFileLoc(written.front()),
             "a file with colors cannot be compiled to assembly, which would run unprotected; "
             "use -c in place of -S");
  }

private:
  void prepare(DeclaratorDecl &declaration) {
    if (written.empty() || compiler.getDiagnostics().hasErrorOccurred() ||
        declaration.isInvalidDecl() || declaration.isTemplated() ||
        !prepared.insert(&declaration).second)
      return;
    // This option alone keeps clang from copying a run of members as bytes. It pads nothing
    // unless the address sanitizer is on.
    if (compiler.getLangOpts().CPlusPlus && !fileColors().fields.empty())
      compiler.getLangOpts().SanitizeAddressFieldPadding = 1;
    for (const auto &pass : passes)
      pass->prepare(declaration);
  }

  /// clang emits the other functions of C++ last. Until then it may need to evaluate them.
  void prepareIfUrgent(Decl &declaration) {
    if (written.empty() || compiler.getDiagnostics().hasErrorOccurred() ||
        declaration.isInvalidDecl() || declaration.isTemplated())
      return;
    if (auto *variable = dyn_cast<VarDecl>(&declaration)) {
      prepare(*variable);
    } else if (auto *function = dyn_cast<FunctionDecl>(&declaration)) {
      if (function->doesThisDeclarationHaveABody() &&
          (!compiler.getLangOpts().CPlusPlus ||
           compiler.getASTContext().DeclMustBeEmitted(function)))
        prepare(*function);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, CXXRecordDecl>(declaration)) {
      for (Decl *member : cast<DeclContext>(declaration).decls())
        prepareIfUrgent(*member);
    }
  }

  void emitAssembly(ASTContext &context, StringRef text) {
    if (text.empty())
      return;
    StringLiteral *literal = newString(context, text);
    compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(
        FileScopeAsmDecl::Create(context, context.getTranslationUnitDecl(), literal, {}, {})));
  }

  CompilerInstance &compiler;
  Options options;
  std::vector<SourceLocation> written;
  std::vector<std::unique_ptr<Pass>> passes;
  llvm::DenseSet<const Decl *> prepared;
};

class Action final : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef /*file*/) override {
    return std::make_unique<Consumer>(compiler, options);
  }

  bool ParseArgs(const CompilerInstance & /*compiler*/,
                 const std::vector<std::string> &arguments) override {
    for (StringRef argument : arguments)
      if (argument.consume_front("color="))
        options.color = argument;
      else
        options.native |= argument == "native";
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

  Options options;
};

const FrontendPluginRegistry::Add<Action> registration("cleave", "places Cleave's colors");

} // namespace
} // namespace cleave
