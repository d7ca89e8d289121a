#include "split/Modules.h"

#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Unwinding.h"
#include "split/Enclaves.h"
#include "split/Entries.h"
#include "support/Origins.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace cleave {
namespace {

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
    // Code that is not checked, such as that of a panic, may call any function without colors.
    if (isRunAsWritten.contains(&function) && isC(function)
            ? !isRunAsWritten[&function]
            : any_of(mentionedBy(function), isColored) ||
                  any_of(make_pointer_range(instructions(function)), isColored))
      originals.push_back(&function);
  }
  return originals;
}

/// A `longjmp` may leave callbacks and signal handlers that have activations of their own.
void endActivationsOnJump(Instruction &setjmp, IRBuilder<> &builder) {
  Value *activation = callNamed(builder, "cleave_host_mark", builder.getPtrTy(), {});
  Instruction *next = setjmp.getNextNode();
  builder.SetInsertPoint(next);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(&setjmp), next, false));
  callNamed(builder, "cleave_host_unwind", builder.getVoidTy(), activation);
}

void reduceToHost(Emitter &emitter, ArrayRef<Function *> originals) {
  Module &module = emitter.module;
  const Colors &colors = emitter.slices.program.colors;
  IRBuilder<> builder(module.getContext());
  Channel channel(emitter.slices, host, builder);
  wrapEntries(emitter);
  emitter.names.defineIn(module);

  for (Function *function : originals) {
    clearBody(*function, builder);
    channel.stop(StopReason::Abort);
    builder.CreateUnreachable();
    function->setLinkage(Function::InternalLinkage);
    function->setComdat(nullptr);
  }

  std::vector<WeakVH> secrets;
  for (GlobalObject &object : module.global_objects()) {
    const auto *function = dyn_cast<Function>(&object);
    if (colors.of(object) || (function && emitter.partitionOf(*function).value_or(host))) {
      object.setLinkage(Function::InternalLinkage);
      object.setComdat(nullptr);
      secrets.emplace_back(&object);
    }
  }
  removeFromUsedLists(module, [&](const Constant *kept) { return colors.of(*kept) != noColor; });
  removeUnused(module);
  require(none_of(secrets, [](const WeakVH &secret) { return secret != nullptr; }),
          "the host names nothing of an enclave's");

  for_each(module, raiseUnwinding);
  lowerMarkersPlainly(module);
  for (Function &function : module)
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
      builder.SetInsertPoint(instruction);
      if (leavesProcess(*instruction))
        channel.drain();
      else if (isJumpPoint(*instruction) && !instruction->isTerminator() &&
               !emitter.slices.enclaves.empty())
        endActivationsOnJump(*instruction, builder);
    }
}

} // namespace

std::vector<std::unique_ptr<Module>> separate(const Slices &slices, Module &module,
                                              Diagnostics &diagnostics) {
  Emitter emitter(slices, module);
  const std::vector<Function *> originals = secretOriginals(emitter);
  std::vector<std::unique_ptr<Module>> enclaves;
  for (const Color enclave : slices.enclaves) {
    enclaves.push_back(extractEnclave(emitter, enclave, diagnostics));
    require(!verifyModule(*enclaves.back(), &errs()), "an enclave's module is well formed");
  }
  reduceToHost(emitter, originals);
  require(!verifyModule(module, &errs()), "the host's module is well formed");
  return enclaves;
}

} // namespace cleave
