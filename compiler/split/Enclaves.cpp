#include "split/Enclaves.h"

#include "colors/Failures.h"
#include "colors/Normalize.h"
#include "colors/OwnCopies.h"
#include "colors/Unwinding.h"
#include "split/Entries.h"
#include "split/Unsliced.h"
#include "support/Origins.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace cleave {
namespace {

class Extraction {
public:
  Extraction(Emitter &emitter, Color enclave, Diagnostics &diagnostics)
      : emitter(emitter), program(emitter.slices.program), enclave(enclave),
        diagnostics(diagnostics) {}

  std::unique_ptr<Module> run() {
    const Function &gate = buildGate(emitter, enclave);
    findCallbacks();
    contents.insert(&gate);
    for (size_t next = 0; next < contents.size(); ++next)
      for (const GlobalValue *global : mentionedBy(*contents[next]))
        add(*global, *contents[next]);

    auto module = CloneModule(emitter.module, copies,
                              [&](const GlobalValue *global) { return contents.contains(global); });
    auto *entry = cast<Function>(copies[&gate]);
    replaceWhatIsOutside(*module);
    for (Function &function : *module)
      if (isLibrary(function) && !function.isDeclaration())
        adaptLibrary(function);
      else if (!function.isDeclaration())
        adaptSlice(function);
    if (emitter.twins.keepPointers(enclave))
      watchFrees(*module);
    makeSelfContained(*module, *entry);
    return module;
  }

private:
  /// The functions of the program that a library may call, each with the slice that it then gets.
  void findCallbacks() {
    for (const Instance *instance : program.instances)
      for (const auto &[caller, site] : instance->callers)
        if (caller->shape.operation(*site).has(LibraryFunction::Colored) &&
            caller->color(*site) == enclave)
          callbacks[&instance->function()] = &emitter.functionFor(*instance, enclave);
  }

  void refuse(const GlobalValue &global, const GlobalValue &user, const Twine &whose,
              const Twine &help) {
    diagnostics.add({placeOf(user),
                     (Twine("'") + sourceName(user) + "' runs in " + program.enclaveName(enclave) +
                      ", but uses '" + sourceName(global) + "', which is " + whose)
                         .str(),
                     {{placeOf(global), "it is declared here"}},
                     help.str()});
  }

  void add(const GlobalValue &global, const GlobalValue &user) {
    const auto *function = dyn_cast<Function>(&global);
    const auto *variable = dyn_cast<GlobalVariable>(&global);
    const bool isForLibrary =
        isa<Function>(user) ? isLibrary(cast<Function>(user)) : !libraryColor(user).empty();
    const std::optional<Color> partition = function ? emitter.partitionOf(*function) : std::nullopt;
    const Color owner = partition.value_or(program.colors.of(global));
    if (owner == enclave || hasOwnCopies(global)) {
      contents.insert(&global);
    } else if (owner || partition) {
      require(isForLibrary, "an enclave names nothing of another's");
      refuse(global, user, "in " + program.enclaveName(owner), "give the two one color");
    } else if (global.isDeclaration() && (isForLibrary || !variable)) {
      if (hasLibrary)
        fromCLibrary.insert(&global);
    } else if (variable && !program.colors.isHost(*variable)) {
      contents.insert(variable);
    } else if (isForLibrary && !function) {
      refuse(global, user, "the host's",
             "give it the library's color, or compile its file with --color too");
    } else if (variable && !variable->isDeclaration() && !variable->isThreadLocal()) {
      named.insert(variable);
    } else if (variable) {
      refuse(global, user, "the host's",
             "keep its address in a variable, or test it before the branch on the secret");
    } else if (const Function *slice = callbacks.lookup(function)) {
      contents.insert(slice);
    }
  }

  /// Inside, the address of one of the program's functions only tells it from the others, unless a
  /// library may call it.
  void replaceWhatIsOutside(Module &module) {
    for (const GlobalVariable *variable : named)
      copies[variable]->replaceAllUsesWith(emitter.names.of(*variable));
    Type *byte = Type::getInt8Ty(module.getContext());
    const auto isAddress = [](Use &use) {
      const auto *call = dyn_cast<CallBase>(use.getUser());
      const bool isPersonality = isa<Function>(use.getUser());
      return !isPersonality && (!call || !call->isCallee(&use));
    };
    for (const Function &original : emitter.module) {
      Value *copy = copies[&original];
      if (const Function *slice = callbacks.lookup(&original))
        copy->replaceAllUsesWith(copies[slice]);
      else if (!contents.contains(&original) && !fromCLibrary.contains(&original) &&
               any_of(copy->uses(), isAddress))
        copy->replaceUsesWithIf(new GlobalVariable(module, byte, true, Function::PrivateLinkage,
                                                   Constant::getNullValue(byte), "cleave.name"),
                                isAddress);
    }
  }

  static void adaptSlice(Function &function) {
    // Only the copy of a function that fills a cache of features still has these.
    for (BasicBlock &block : function)
      if (const auto failure =
              find_if(block, [](const Instruction &each) { return isFailure(each); });
          failure != block.end()) {
        IRBuilder<> builder(&*failure);
        callNamed(builder, "abort", builder.getVoidTy(), {});
        changeToUnreachable(&*failure);
      }
    if (hasOwnCopies(function)) {
      function.setPersonalityFn(nullptr);
      for (Instruction &instruction : instructions(function))
        if (mayUnwind(instruction))
          cast<CallInst>(instruction).setDoesNotThrow();
    }
    raiseUnwinding(function);
    nameSystemCalls(function);
  }

  void adaptLibrary(Function &function) {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
      if (auto *local = dyn_cast<AllocaInst>(instruction))
        zeroLocal(*local);
    adaptUnsliced(function,
                  emitter.slices.mayBlock(enclave) || emitter.module.getFunction("pthread_create"));
  }

  /// Gives `operator new` or `operator delete` a body.
  static void defineWithC(Function &function) {
    IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
    Type *result = function.getReturnType();
    if (result->isVoidTy()) {
      callNamed(builder, "free", result, function.getArg(0));
      builder.CreateRetVoid();
      return;
    }
    Value *block = callNamed(builder, "calloc", result, {builder.getInt64(1), function.getArg(0)});
    builder.SetInsertPoint(builder.CreateRet(block));
    Value *failed = builder.CreateIsNull(block);
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(failed, builder.GetInsertPoint(), true));
    callNamed(builder, "abort", builder.getVoidTy(), {});
  }

  static void watchFrees(Module &module) {
    for (Function &function : make_early_inc_range(module))
      if (function.isDeclaration() && libraryFunction(function) &&
          (function.getName().starts_with("_Zd") ||
           is_contained({"_Znwm", "_Znam"}, function.getName())))
        defineWithC(function);
    for (const StringRef name : {"malloc", "calloc", "realloc", "reallocarray", "free"})
      if (Function *function = module.getFunction(name); function && function->isDeclaration())
        function->setName("cleave_enclave_watched_" + name);
  }

  void makeSelfContained(Module &module, Function &entry) const {
    module.setModuleIdentifier(program.colors.name(enclave));
    module.setSourceFileName(program.colors.name(enclave));
    module.setModuleInlineAsm("");
    redirectCpuid(module);
    for (GlobalIFunc &indirect : make_early_inc_range(module.ifuncs()))
      indirect.eraseFromParent();
    for (GlobalObject &object : module.global_objects())
      if (!object.isDeclaration()) {
        object.setComdat(nullptr);
        object.setSection("");
        if (!object.hasLocalLinkage())
          object.setLinkage(Function::InternalLinkage);
      }
    entry.setName("cleave_enclave_entry");
    entry.setLinkage(Function::ExternalLinkage);
    removeUnused(module);
  }

  Emitter &emitter;
  const Program &program;
  const Color enclave;
  Diagnostics &diagnostics;
  const bool hasLibrary = any_of(emitter.module, [&](const Function &function) {
    return program.colors.of(function) == enclave;
  });
  /// What the gate leads to.
  SetVector<const GlobalValue *> contents;
  /// The host's globals that the enclave has names for.
  SetVector<const GlobalVariable *> named;
  DenseSet<const GlobalValue *> fromCLibrary;
  DenseMap<const Function *, const Function *> callbacks;
  ValueToValueMapTy copies;
};

} // namespace

std::unique_ptr<Module> extractEnclave(Emitter &emitter, Color enclave, Diagnostics &diagnostics) {
  return Extraction(emitter, enclave, diagnostics).run();
}

} // namespace cleave
