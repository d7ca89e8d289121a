#include "colors/Statics.h"

#include "colors/Colors.h"
#include "colors/Library.h"
#include "colors/Markers.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

constexpr StringLiteral colorTag = "cleave-implied-color";
constexpr StringLiteral ownTag = "cleave-own";

/// The enclave that a `cleave::Secret<T, C>` names; empty for any other type.
std::string colorOfSecret(const DICompositeType &type) {
  if (!type.getName().starts_with("Secret<") || !qualifiedName(type).starts_with("cleave::"))
    return "";
  for (const DITemplateParameter *parameter : type.getTemplateParams())
    if (parameter->getName() == "C")
      return parameter->getType()->getName().lower();
  return "";
}

std::set<std::string> colorsIn(const DIType *root) {
  std::set<std::string> colors;
  SetVector<const DINode *> parts;
  parts.insert(root);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (const auto *derived = dyn_cast_if_present<DIDerivedType>(parts[next]))
      parts.insert(derived->getBaseType());
    const auto *composite = dyn_cast_if_present<DICompositeType>(parts[next]);
    if (!composite)
      continue;
    if (std::string color = colorOfSecret(*composite); !color.empty())
      colors.insert(std::move(color));
    parts.insert(composite->getBaseType());
    parts.insert_range(composite->getElements());
    for (const DITemplateParameter *parameter : composite->getTemplateParams())
      parts.insert(parameter->getType());
  }
  return colors;
}

/// Whether anything that the function leads to by name passes the test.
bool leadsTo(const Function &root, function_ref<bool(const GlobalValue &)> test) {
  SetVector<const GlobalValue *> reached;
  reached.insert(&root);
  for (size_t next = 0; next < reached.size(); ++next)
    reached.insert_range(mentionedBy(*reached[next]));
  return any_of(reached, [&](const GlobalValue *each) { return test(*each); });
}

bool asksProcessor(const GlobalValue &symbol) {
  const auto *function = dyn_cast<Function>(&symbol);
  return function && any_of(instructions(*function), [](const Instruction &each) {
           const auto *call = dyn_cast<CallBase>(&each);
           const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
           return assembly && assembly->getAsmString().contains("cpuid");
         });
}

/// A library's word that is only read and written whole, and written only after `cpuid`.
bool cachesFeatures(const GlobalVariable &global) {
  bool isWritten = false;
  for (const User *user : global.users()) {
    const auto *access = dyn_cast<Instruction>(user);
    if (!isa<LoadInst, StoreInst>(user) || !access->isAtomic() ||
        getLoadStorePointerOperand(access) != &global)
      return false;
    if (isa<LoadInst>(access))
      continue;
    if (isUsers(*access->getFunction()) || !leadsTo(*access->getFunction(), asksProcessor))
      return false;
    isWritten = true;
  }
  return isWritten && global.hasLocalLinkage();
}

bool isPrivateToPartition(const GlobalVariable &global) {
  static const Regex known("^__libc_single_threaded$|^std_detect::.*::CACHE|"
                           "^std::panicking::panic_count::(GLOBAL|LOCAL)_PANIC_COUNT|"
                           "^<?std::hash::random::RandomState>?::new::KEYS");
  return !global.isConstant() &&
         (known.match(demangledName(global.getName())) || cachesFeatures(global));
}

void reachThroughMarker(GlobalVariable &global) {
  convertUsersOfConstantsToInstructions(&global);
  for (Use &use : make_early_inc_range(global.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user || isC(*user->getFunction()) || isLibrary(*user->getFunction()))
      continue;
    const auto *phi = dyn_cast<PHINode>(user);
    IRBuilder<> builder(phi ? phi->getIncomingBlock(use)->getTerminator() : user);
    Value *own = createMarker(builder, Marker::Own, global.getType(), &global);
    if (!global.isThreadLocal() || !isa<IntrinsicInst>(user)) {
      use.set(own);
      continue;
    }
    user->replaceAllUsesWith(own);
    user->eraseFromParent();
  }
}

} // namespace

void colorStatics(Module &module, Diagnostics &diagnostics) {
  for (const auto &[global, color] : annotatedGlobals(module, colorPrefix)) {
    // Reads of a `const` secret must not be folded.
    cast<GlobalVariable>(global)->setConstant(false);
    if (StringRef name = global->getName(); name.consume_front("_Z"))
      if (GlobalVariable *guard = module.getNamedGlobal(("_ZGV" + name).str()))
        guard->addAttribute(colorTag, color);
  }

  for (GlobalVariable &global : module.globals()) {
    SmallVector<DIGlobalVariableExpression *, 1> descriptions;
    global.getDebugInfo(descriptions);
    if (global.isConstant() || descriptions.empty() ||
        !descriptions.front()->getVariable()->getFilename().ends_with(".rs"))
      continue;
    const std::set<std::string> colors = colorsIn(descriptions.front()->getVariable()->getType());
    if (colors.size() > 1)
      diagnostics.error(global,
                        formatv("'{0}' holds secrets of enclaves '{1}' and '{2}'",
                                sourceName(global), *colors.begin(), *colors.rbegin()),
                        "give each enclave a static of its own");
    if (!colors.empty())
      global.addAttribute(colorTag, *colors.begin());
  }
}

StringRef impliedColor(const GlobalVariable &global) {
  return global.getAttribute(colorTag).getValueAsString();
}

void dropExitDestructors(Module &module, Diagnostics &diagnostics) {
  const auto annotated = annotatedGlobals(module, colorPrefix);
  const DenseSet<const Value *> colored(from_range, make_first_range(annotated));
  for (const StringRef name : {"__cxa_atexit", "__cxa_thread_atexit"}) {
    Function *registrar = module.getFunction(name);
    for (User *user : registrar ? to_vector(registrar->users()) : SmallVector<User *>()) {
      auto *call = dyn_cast<CallInst>(user);
      auto *destructor = call ? dyn_cast<Function>(call->getArgOperand(0)) : nullptr;
      if (!destructor || isLibrary(*call->getFunction()))
        continue;
      Value *object = call->getArgOperand(1);
      // An array's destructor names the array itself.
      if (destructor->getName().starts_with("__cxx_global_array_dtor"))
        for (const GlobalValue *global : mentionedBy(*destructor))
          if (colored.contains(global) && isa<ConstantPointerNull>(object))
            object = const_cast<GlobalValue *>(global);
      if (!colored.contains(getUnderlyingObject(object)))
        continue;
      if (leadsTo(*destructor, [](const GlobalValue &symbol) {
            const auto *used = dyn_cast<Function>(&symbol);
            const LibraryFunction *known = used ? libraryFunction(*used) : nullptr;
            return known && known->has(LibraryFunction::OnlyInside);
          }))
        diagnostics.error(*getUnderlyingObject(object),
                          "the destructor of a colored global is never run, so it cannot save or "
                          "send anything",
                          "make the variable a local of main");
      IRBuilder<> builder(call);
      Value *never = createMarker(builder, Marker::Never, builder.getInt1Ty(), object);
      builder.SetInsertPoint(SplitBlockAndInsertIfThen(never, call, false));
      builder.CreateCall(destructor, object)->setDoesNotThrow();
      call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
      call->eraseFromParent();
    }
  }
}

void findRustMain(Module &module) {
  Function *start = module.getFunction("main");
  if (!start || languageOf(*start) != Language::Rust)
    return;
  for (Instruction &instruction : instructions(*start))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call &&
        demangledName(call->getCalledOperand()->getName()).starts_with("std::rt::lang_start"))
      if (auto *main = dyn_cast<Function>(call->getArgOperand(0))) {
        markAsMain(*main);
        call->getCalledFunction()->addFnAttr(Attribute::NoInline);
      }
}

void giveOwnCopies(Module &module) {
  for (GlobalVariable &global : module.globals())
    if (!global.use_empty() && libraryColor(global).empty() && isPrivateToPartition(global)) {
      global.addAttribute(ownTag);
      reachThroughMarker(global);
    }
}

bool hasOwnCopies(const GlobalVariable &global) { return global.hasAttribute(ownTag); }

} // namespace cleave
