// Sees each declaration before clang emits it, and runs the checks once the file is parsed.
#include "frontend.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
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

  void HandleTagDeclDefinition(TagDecl *tag) override {
    const unsigned errorsBefore = compiler.getDiagnostics().getNumErrors();
    if (auto *record = dyn_cast<RecordDecl>(tag))
      describeRecord(*record);
    fileColors().refusals += compiler.getDiagnostics().getNumErrors() - errorsBefore;
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      if (!compiler.getDiagnostics().hasErrorOccurred())
        markObjects(*declaration);
    return true;
  }

  void HandleTranslationUnit(ASTContext &context) override {
    const FileColors &colors = fileColors();
    checkEffect(context, colors, written);
    std::string records = checkDeclarations(context, colors);
    if (!options.color.empty())
      records += "# cleave.library " + options.color + "\n";

    const SourceManager &sources = context.getSourceManager();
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
