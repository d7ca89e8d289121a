#include "split/Modules.h"

#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "split/Entries.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace cleave {
namespace {

/// The globals and functions that a definition mentions.
SetVector<const GlobalValue *> mentionedBy(const GlobalValue &global) {
  SetVector<const GlobalValue *> mentioned;
  if (const auto *variable = dyn_cast<GlobalVariable>(&global);
      variable && variable->hasInitializer())
    mentioned.insert_range(globalsIn(*variable->getInitializer()));
  if (const auto *function = dyn_cast<Function>(&global))
    for (const Instruction &instruction : instructions(*function))
      for (const Value *operand : instruction.operand_values())
        if (isa<Constant>(operand) && !isa<ConstantData>(operand))
          mentioned.insert_range(globalsIn(*cast<Constant>(operand)));
  return mentioned;
}

/// What the gate leads to. Reaching anything that belongs to another partition is refused.
SetVector<const GlobalValue *> contentsOf(const Emitter &emitter, const Function &gate,
                                          Color enclave, Diagnostics &diagnostics) {
  const Program &program = emitter.slices.program;
  SetVector<const GlobalValue *> contents;
  contents.insert(&gate);
  for (size_t next = 0; next < contents.size(); ++next)
    for (const GlobalValue *global : mentionedBy(*contents[next])) {
      const auto *function = dyn_cast<Function>(global);
      const auto *variable = dyn_cast<GlobalVariable>(global);
      const Color owner =
          function ? emitter.partitionOf(*function).value_or(enclave) : program.colors.of(*global);
      require(owner == enclave || (!function && !owner), "an enclave names nothing of another's");
      if (variable && program.colors.isHost(*variable))
        diagnostics.error(*variable,
                          "the address of '" + sourceName(*variable) + "' is the host's, but " +
                              program.enclaveName(enclave) + " needs it in '" +
                              sourceName(*contents[next]) + "'",
                          "test it before the branch on the secret, or pass it as a parameter");
      else if (variable || (function && emitter.partitionOf(*function)))
        contents.insert(global);
    }
  return contents;
}

/// Inside, the address of one of the program's functions only tells it from the others.
void replaceAddressesWithNames(Module &module) {
  Type *byte = Type::getInt8Ty(module.getContext());
  const auto isAddress = [](Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return !call || !call->isCallee(&use);
  };
  for (Function &function : module)
    if (function.isDeclaration() && any_of(function.uses(), isAddress))
      function.replaceUsesWithIf(new GlobalVariable(module, byte, true, Function::PrivateLinkage,
                                                    Constant::getNullValue(byte), "cleave.name"),
                                 isAddress);
}

std::unique_ptr<Module> extractEnclave(const Emitter &emitter, const Function &gate, Color enclave,
                                       Diagnostics &diagnostics) {
  const auto contents = contentsOf(emitter, gate, enclave, diagnostics);
  ValueToValueMapTy copies;
  auto module = CloneModule(emitter.module, copies,
                            [&](const GlobalValue *global) { return contents.contains(global); });
  const std::string &name = emitter.slices.program.colors.name(enclave);
  module->setModuleIdentifier(name);
  module->setSourceFileName(name);
  module->setModuleInlineAsm("");
  for (GlobalIFunc &indirect : make_early_inc_range(module->ifuncs()))
    indirect.eraseFromParent();
  replaceAddressesWithNames(*module);
  for (GlobalObject &object : module->global_objects())
    if (!object.isDeclaration()) {
      object.setComdat(nullptr);
      object.setSection("");
      if (!object.hasLocalLinkage())
        object.setLinkage(Function::InternalLinkage);
    }
  auto *entry = cast<Function>(copies[&gate]);
  entry->setName("cleave_enclave_entry");
  entry->setLinkage(Function::ExternalLinkage);
  removeUnused(*module);
  return module;
}

/// The functions, as they were written, that the host must not be able to run.
std::vector<Function *> secretOriginals(const Emitter &emitter) {
  const Slices &slices = emitter.slices;
  const Colors &colors = slices.program.colors;
  DenseMap<const Function *, bool> isRunAsWritten;
  for (const Instance *instance : slices.program.instances)
    isRunAsWritten[&instance->function()] |= slices.crossings(*instance).isColorless;
  std::vector<Function *> originals;
  for (Function &function : emitter.module) {
    const auto isColored = [&](const Value *object) { return colors.of(*object) != noColor; };
    if (function.isDeclaration() || emitter.partitionOf(function) ||
        slices.program.entries.contains(&function))
      continue;
    if (isRunAsWritten.contains(&function)
            ? !isRunAsWritten[&function]
            : any_of(mentionedBy(function), isColored) ||
                  any_of(make_pointer_range(instructions(function)), isColored))
      originals.push_back(&function);
  }
  return originals;
}

void reduceToHost(Emitter &emitter, ArrayRef<Function *> originals) {
  Module &module = emitter.module;
  const Colors &colors = emitter.slices.program.colors;
  IRBuilder<> builder(module.getContext());
  Channel channel(emitter.slices, host, builder);
  wrapEntries(emitter);
  for (Function *function : originals) {
    clearBody(*function, builder);
    channel.stop(StopReason::Abort);
    builder.CreateUnreachable();
    function->setLinkage(Function::InternalLinkage);
  }

  std::vector<WeakVH> secrets;
  for (GlobalObject &object : module.global_objects()) {
    const auto *function = dyn_cast<Function>(&object);
    if (function ? emitter.partitionOf(*function).value_or(host) : colors.of(object)) {
      object.setLinkage(Function::InternalLinkage);
      secrets.emplace_back(&object);
    }
  }
  removeFromUsedLists(module, [&](const Constant *kept) { return colors.of(*kept) != noColor; });
  removeUnused(module);
  require(none_of(secrets, [](const WeakVH &secret) { return secret != nullptr; }),
          "the host names nothing of an enclave's");

  lowerMarkersPlainly(module);
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (leavesProcess(instruction)) {
        builder.SetInsertPoint(&instruction);
        channel.drain();
      }
}

} // namespace

std::vector<std::unique_ptr<Module>> separate(const Slices &slices, Module &module,
                                              Diagnostics &diagnostics) {
  Emitter emitter(slices, module);
  const std::vector<Function *> originals = secretOriginals(emitter);
  std::vector<std::unique_ptr<Module>> enclaves;
  for (const Color enclave : slices.enclaves) {
    enclaves.push_back(extractEnclave(emitter, buildGate(emitter, enclave), enclave, diagnostics));
    require(!verifyModule(*enclaves.back(), &errs()), "an enclave's module is well formed");
  }
  reduceToHost(emitter, originals);
  require(!verifyModule(module, &errs()), "the host's module is well formed");
  return enclaves;
}

} // namespace cleave
