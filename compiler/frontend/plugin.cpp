// Runs the checks once a file is parsed, before clang finishes its bitcode.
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

class Consumer final : public ASTConsumer {
public:
  Consumer(CompilerInstance &compiler, bool native) : compiler(compiler), native(native) {
    fileColors() = {};
    // Only the tokens show a color in a place, such as a cast, where the parser drops attributes.
    const IdentifierInfo *marker = compiler.getPreprocessor().getIdentifierInfo("__cleave_color__");
    compiler.getPreprocessor().setTokenWatcher([this, marker](const Token &token) {
      if (token.is(tok::identifier) && token.getIdentifierInfo() == marker)
        written.push_back(token.getLocation());
    });
  }

  void HandleTranslationUnit(ASTContext &context) override {
    const FileColors &colors = fileColors();
    checkEffect(context, colors, written);
    const std::string declarations = checkDeclarations(context, colors);

    if (!native)
      emitAssembly(context, declarations);
    else if (!colors.variables.empty())
      report(context.getDiagnostics(), colors.variables.front().second.written,
             "a file with colors cannot be compiled to assembly, which would run unprotected; "
             "use -c in place of -S");
  }

private:
  void emitAssembly(ASTContext &context, StringRef text) {
    if (text.empty())
      return;
    auto *literal = StringLiteral::Create(
        context, text, StringLiteralKind::Ordinary, /*Pascal=*/false,
        context.getStringLiteralArrayType(context.CharTy, text.size()), SourceLocation());
    compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(
        FileScopeAsmDecl::Create(context, context.getTranslationUnitDecl(), literal, {}, {})));
  }

  CompilerInstance &compiler;
  bool native;
  std::vector<SourceLocation> written;
};

class Action final : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef /*file*/) override {
    return std::make_unique<Consumer>(compiler, native);
  }

  bool ParseArgs(const CompilerInstance & /*compiler*/,
                 const std::vector<std::string> &arguments) override {
    native = llvm::is_contained(arguments, "native");
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

  /// The output will not pass through cleave-split.
  bool native = false;
};

const FrontendPluginRegistry::Add<Action> registration("cleave", "places Cleave's colors");

} // namespace
} // namespace cleave
