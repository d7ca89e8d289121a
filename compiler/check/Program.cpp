#include "check/Program.h"

#include "colors/Failures.h"
#include "support/Origins.h"

namespace cleave {
namespace {

/// The functions of `llvm.global_ctors` or `llvm.global_dtors`, by priority.
std::vector<const Function *> listedIn(const Module &module, StringRef name) {
  std::multimap<uint64_t, const Function *> listed;
  if (const GlobalVariable *list = module.getNamedGlobal(name))
    for (const Value *item : list->getInitializer()->operand_values()) {
      const auto *fields = cast<ConstantStruct>(item);
      listed.emplace(cast<ConstantInt>(fields->getOperand(0))->getZExtValue(),
                     cast<Function>(fields->getOperand(1)));
    }
  const auto functions = make_second_range(listed);
  return {functions.begin(), functions.end()};
}

} // namespace

Program::Program(const Module &module, const Colors &colors, const Fields &fields, Mode mode,
                 ArrayRef<const GlobalValue *> exported)
    : module(module), colors(colors), fields(fields), mode(mode), targets(module),
      secrecy(module, colors, mode, shapes, targets), trusts(module, secrecy, colors) {
  // Secrecy must be final before trust builds on it, so it covers all that may become an entry.
  const DenseSet<const GlobalValue *> isExported(from_range, exported);
  for (const Function &function : module)
    if (!function.isDeclaration() && !isLibrary(function) &&
        (function.hasAddressTaken() || isMain(function) || isExported.contains(&function)))
      secrecy.asEntry(function);
  secrecy.settle();

  addEntriesFromTheStart(exported);
  for (size_t next = 0; next < reached.size(); ++next)
    explore(*reached[next]);
}

void Program::addEntry(const Function &function, Entry::Opening opening) {
  if (function.isDeclaration() || isLibrary(function) || entries.contains(&function))
    return;
  Instance &instance = trusts.asEntry(function);
  entries[&function] = {&instance, opening};
  reached.insert(&instance);
  // The host gets what an entry returns.
  if (instance.shape.exit)
    handOver(instance, *instance.shape.exit, instance.placement.result.targets);
}

void Program::addEntriesFromTheStart(ArrayRef<const GlobalValue *> exported) {
  for (const Function *constructor : listedIn(module, "llvm.global_ctors"))
    addEntry(*constructor, Entry::Opening::InTurn);
  if (const Function *main = module.getFunction("main"))
    addEntry(*main, Entry::Opening::InTurn);
  for (const Function &function : module)
    if (isMain(function))
      addEntry(function, Entry::Opening::InTurn);
  for (const Function *destructor : listedIn(module, "llvm.global_dtors"))
    addEntry(*destructor, Entry::Opening::Once);

  TargetSet held = 0;
  for (const GlobalValue *symbol : exported)
    held = targets.unite(held, targets.of(*symbol));
  for (const GlobalVariable &global : module.globals())
    if (colors.isHost(global) && global.hasInitializer())
      held = targets.unite(held, targets.of(*global.getInitializer()));
  for (const GlobalIFunc &indirect : module.ifuncs())
    held = targets.unite(held, targets.of(*indirect.getResolver()));
  for (const Function *function : targets.functionsBehind(held))
    addEntry(*function, Entry::Opening::Always);
}

TargetSet Program::handedOver(const Instance &instance, const Instruction &instruction) {
  const Operation &operation = instance.shape.operation(instruction);
  if (instance.home(instruction))
    return 0;
  if (operation.kind == Kind::StartVarargs)
    return instance.placement.labels[instance.shape.varargsSlot()].targets;
  const bool isHostCall = instance.isHostCall(instruction);
  if (!isHostCall && !operation.writes())
    return 0;
  TargetSet set = 0;
  if (const auto *call = dyn_cast<CallBase>(&instruction); call && isHostCall && !isFailure(*call))
    set = instance.label(*call->getCalledOperand()).targets;
  // A panic is not checked, so all that it may print with is the host's to call.
  if (isFailure(instruction))
    for (const GlobalValue *global : mentionedBy(*cast<CallBase>(instruction).getCalledFunction()))
      if (!isa<Function>(global) || cast<Function>(global)->hasAddressTaken())
        set = targets.unite(set, targets.of(*global));
  for (const Operand &operand : operation.operands)
    set = targets.unite(set, instance.label(*operand.value).targets);
  return set;
}

void Program::handOver(Instance &instance, const Instruction &instruction, TargetSet set) {
  for (const Function *function : targets.functionsBehind(set))
    if (!function->isDeclaration() && !isLibrary(*function)) {
      instance.handovers[&instruction].push_back(function);
      addEntry(*function, Entry::Opening::OnHandover);
    }
}

void Program::explore(Instance &instance) {
  instance.index = instances.size();
  instances.push_back(&instance);
  for (const Instruction *instruction : instance.shape.instructions) {
    for (Instance *callee : instance.calleesOf(*instruction)) {
      callee->callers.push_back({&instance, instruction});
      reached.insert(callee);
    }
    handOver(instance, *instruction, handedOver(instance, *instruction));
  }
}

} // namespace cleave
