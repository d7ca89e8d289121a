// cleave-split: checks a whole program against its colors, and writes a module per partition.
#include "check/Rules.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Statics.h"
#include "colors/VirtualTables.h"
#include "split/Modules.h"
#include "split/Plan.h"
#include "split/Unsliced.h"
#include "support/Origins.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/thread.h>
#include <llvm/Transforms/IPO/FunctionImport.h>

namespace cleave {
namespace {

struct Options {
  cl::list<std::string> inputs{cl::Positional, cl::OneOrMore, cl::desc("<bitcode files>")};
  cl::opt<std::string> out{"out", cl::Required, cl::desc("The folder to write to")};
  cl::opt<Mode> mode{"mode", cl::init(Mode::Hardened), cl::desc("How host values may come in"),
                     cl::values(clEnumValN(Mode::Hardened, "hardened", "Only when classified"),
                                clEnumValN(Mode::Relaxed, "relaxed", "Freely"))};
  cl::opt<bool> whole{"whole", cl::desc("Put all of the program in one enclave")};
  cl::opt<std::string> byHand{"by-hand", cl::desc("With --whole: it is the enclave of this name")};
  cl::opt<bool> keepFrames{"keep-frames",
                           cl::desc("Give every call a frame, with a frame pointer")};
  cl::opt<bool> lvi{"lvi", cl::desc("Harden enclaves against load value injection")};
  cl::opt<bool> keepDebugInfo{"keep-debug-info", cl::desc("Leave debug info in the output")};
  cl::opt<std::string> offered{"offered", cl::desc("A file of the symbols that it may look up")};
  cl::opt<std::string> exports{"exports", cl::desc("A file of the symbols that native code uses")};
  cl::opt<std::string> natives{"natives", cl::desc("A file of the symbols that it defines")};
};

void hardenAgainstLvi(Function &function) {
  const StringRef features = function.getFnAttribute("target-features").getValueAsString();
  function.addFnAttr(
      "target-features",
      (features + (features.empty() ? "" : ",") + "+lvi-cfi,+lvi-load-hardening").str());
}

void keepFrames(Function &function) {
  function.addFnAttr("frame-pointer", "all");
  function.addFnAttr("disable-tail-calls", "true");
  // What is inlined into generated code loses its source lines.
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction); call && !function.getSubprogram())
      call->setIsNoInline();
}

class Splitter {
public:
  explicit Splitter(const Options &options) : options(options) {}

  /// Returns the exit status.
  int run() {
    if (link() && checkAndSplit()) {
      if (module)
        writeModule("host", *module);
      for (const auto &[number, enclave] : enumerate(enclaves))
        writeModule("enclave-" + Twine(number), *enclave);
    }
    write("plan.json", [&](raw_ostream &out) {
      out << json::Value(json::Object{{"diagnostics", describeDiagnostics(diagnostics)},
                                      {"enclaves", std::move(plan)}});
    });
    return diagnostics.hasErrors() ? 1 : 0;
  }

private:
  bool link() {
    context.setDiagnosticHandlerCallBack(
        [](const DiagnosticInfo *info, void *sink) {
          Diagnostic diagnostic;
          raw_string_ostream message(diagnostic.message);
          DiagnosticPrinterRawOStream printer(message);
          info->print(printer);
          diagnostic.severity =
              info->getSeverity() == DS_Error ? Severity::Error : Severity::Warning;
          static_cast<Diagnostics *>(sink)->add(diagnostic);
        },
        &diagnostics);
    Linker linker(*module);
    for (const std::string &path : options.inputs) {
      SMDiagnostic failure;
      std::unique_ptr<Module> part = parseIRFile(path, failure, context);
      if (!part)
        diagnostics.add({.message = "an object is damaged: " + failure.getMessage().str(),
                         .help = "compile it again"});
      if (part) {
        tagLanguage(*part);
        tagLibrary(*part);
      }
      if (!part || linker.linkInModule(std::move(part)))
        return false;
    }
    return true;
  }

  /// The symbols of the module that a file names, one on a line.
  std::vector<GlobalValue *> listedIn(StringRef path) {
    std::vector<GlobalValue *> symbols;
    if (path.empty())
      return symbols;
    const auto list = exitOnError(errorOrToExpected(MemoryBuffer::getFile(path)));
    for (const StringRef name : split(list->getBuffer(), '\n'))
      if (GlobalValue *symbol = module->getNamedValue(name))
        symbols.push_back(symbol);
    return symbols;
  }

  void dropOverriddenDefinitions() {
    for (GlobalValue *symbol : listedIn(options.natives))
      if (symbol->isInterposable() && !symbol->isDeclaration() && !convertToDeclaration(*symbol))
        symbol->eraseFromParent();
  }

  std::vector<const GlobalValue *> findExported(const Colors &colors) {
    SetVector<const GlobalValue *> exported(from_range, listedIn(options.exports));
    for (const GlobalValue *symbol : exported)
      if (colors.of(*symbol))
        diagnostics.error(*symbol,
                          "'" + sourceName(*symbol) + "' has a color, but native code refers to it",
                          "compile every file that uses it with cleave cc");
    for (const GlobalValue *symbol : listedIn(options.offered))
      if (!symbol->isDeclaration() && !symbol->hasLocalLinkage() &&
          !symbol->hasHiddenVisibility() && !colors.of(*symbol))
        exported.insert(symbol);
    return {exported.begin(), exported.end()};
  }

  bool checkAndSplit() {
    dropOverriddenDefinitions();
    readTypeTests(*module);
    checkDeclarations(*module, diagnostics);
    settleLibraries(*module, listedIn(options.exports));
    introduceMarkers(*module, diagnostics);
    colorStatics(*module, diagnostics);
    const bool isColored = hasColors(*module) || hasFields(*module);
    if (options.whole)
      return putInOneEnclave(isColored);
    if (!isColored) {
      refuseRandomBytes(*module, diagnostics);
      if (diagnostics.hasErrors())
        return false;
      lowerMarkersPlainly(*module);
      stripDebugInfo(*module);
      return true;
    }
    normalize(*module, diagnostics);
    Colors colors;
    const Fields fields(*module, colors);
    colors.read(*module, diagnostics);
    const Program program(*module, colors, fields, options.mode, findExported(colors));
    checkRules(program, diagnostics);
    if (diagnostics.hasErrors())
      return false;
    checkGuardsStayInside(program, diagnostics);
    const Slices slices(program, diagnostics);
    if (diagnostics.hasErrors())
      return false;
    plan = describeEnclaves(slices);
    // It slows the split, in which only a library can still be refused.
    if (none_of(*module, isLibrary))
      stripDebugInfo(*module);
    enclaves = separate(slices, *module, diagnostics);
    stripDebugInfo(*module);
    for (const auto &[enclave, described] : zip(enclaves, plan)) {
      stripDebugInfo(*enclave);
      describeNeeds(*enclave, *described.getAsObject());
    }
    return !diagnostics.hasErrors();
  }

  bool putInOneEnclave(bool isColored) {
    const bool isByHand = !options.byHand.empty();
    if (isColored && isByHand)
      diagnostics.add({.message = "enclave \"" + options.byHand +
                                  "\" is written by hand, so its colors would not be checked",
                       .help = "build it without --enclave, or remove the colors"});
    else if (isColored)
      diagnostics.add({.message = "--whole would put all of this program's colors in one enclave, "
                                  "with its I/O unchecked",
                       .help = "build it without --whole, or remove the colors"});
    if (const Function *own = module->getFunction("malloc"); own && !own->isDeclaration())
      diagnostics.error(*own,
                        Twine(isByHand ? "an enclave" : "a whole program") +
                            " cannot replace 'malloc', which its C library and runtime share",
                        "build it with the C library's allocator");
    if (diagnostics.hasErrors())
      return false;
    stripDebugInfo(*module);
    makeWhole(*module, listedIn(options.exports));
    json::Object described{{"color", isByHand ? options.byHand.getValue() : "whole"}};
    describeNeeds(*module, described);
    described["has_threads"] = true;
    plan.push_back(std::move(described));
    enclaves.push_back(std::move(module));
    return true;
  }

  void stripDebugInfo(Module &part) const {
    if (!options.keepDebugInfo)
      StripDebugInfo(part);
  }

  void write(const Twine &name, function_ref<void(raw_ostream &)> print) {
    exitOnError(writeToOutput((options.out + "/" + name).str(), [&](raw_ostream &out) {
      print(out);
      return Error::success();
    }));
  }

  void writeModule(const Twine &name, Module &part) {
    for (Function &function : part)
      if (options.keepFrames && !function.isDeclaration())
        keepFrames(function);
    if (options.lvi && name.str() != "host")
      for (Function &function : part)
        hardenAgainstLvi(function);
    write(name + ".bc", [&](raw_ostream &out) { WriteBitcodeToFile(part, out); });
  }

  const Options &options;
  const ExitOnError exitOnError{"cleave: ", 2};
  Diagnostics diagnostics;
  LLVMContext context;
  std::unique_ptr<Module> module = std::make_unique<Module>("program", context);
  std::vector<std::unique_ptr<Module>> enclaves;
  json::Array plan;
};

} // namespace
} // namespace cleave

int main(int argc, char **argv) {
  const llvm::InitLLVM init(argc, argv);
  cleave::Options options;
  llvm::cl::ParseCommandLineOptions(argc, argv, "Checks and splits a colored program\n");
  // The analyses recurse along the program's chains of calls.
  constexpr std::optional<unsigned> stackBytes = 1U << 30;
  int status = 0;
  llvm::thread(stackBytes, [&] { status = cleave::Splitter(options).run(); }).join();
  return status;
}
