#include "colors/Passes.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Passes/PassBuilder.h>

namespace cleave {

struct Passes::Managers {
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
};

Passes::Passes() : managers(std::make_unique<Managers>()) {
  auto &[builder, loops, functions, components, modules] = *managers;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
}

Passes::~Passes() = default;

void Passes::run(Module &module, StringRef pipeline) {
  ModulePassManager passes;
  cantFail(managers->builder.parsePassPipeline(passes, pipeline));
  passes.run(module, managers->modules);
  managers->modules.clear();
}

void Passes::run(Function &function, StringRef pipeline) {
  FunctionPassManager passes;
  cantFail(managers->builder.parsePassPipeline(passes, pipeline));
  passes.run(function, managers->functions);
  managers->functions.clear();
}

} // namespace cleave
