#include "colors/Statics.h"

#include "colors/Colors.h"
#include "colors/Library.h"
#include "colors/Markers.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

constexpr StringLiteral colorTag = "cleave-implied-color";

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
      if (any_of(reachedFrom(*destructor), [](const GlobalValue *symbol) {
            const auto *used = dyn_cast<Function>(symbol);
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

} // namespace cleave
