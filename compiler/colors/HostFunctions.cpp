#include "colors/HostFunctions.h"

#include "colors/Colors.h"
#include "colors/Failures.h"
#include "colors/Markers.h"
#include "colors/Operation.h"
#include "colors/Statics.h"
#include "support/Origins.h"

namespace cleave {
namespace {

constexpr StringLiteral tag = "cleave-host";
constexpr StringLiteral keysTag = "cleave-hash-keys";

using Symbols = SetVector<const GlobalValue *>;

bool callsHost(const Function &function) {
  return any_of(instructions(function), [](const Instruction &each) {
    return !isa<IntrinsicInst>(each) && !isFailure(each) && describe(each).kind == Kind::External;
  });
}

/// A marker or a color may also come from a crate that the user did not write.
bool needsChecking(const GlobalValue &symbol) {
  const auto *function = dyn_cast<Function>(&symbol);
  if (!function)
    return isa<GlobalVariable>(symbol) && !impliedColor(cast<GlobalVariable>(symbol)).empty();
  return function->isDeclaration() ? function->getName().starts_with("cleave.")
                                   : isUsers(*function);
}

} // namespace

void findHostFunctions(Module &module) {
  for (Function &function : module)
    if (const std::string name = demangledName(function.getName());
        name.starts_with("std::sys::random::") && name.ends_with("::hashmap_random_keys")) {
      function.addFnAttr(keysTag);
      function.addFnAttr(Attribute::NoInline);
    }

  DenseMap<const GlobalValue *, SmallVector<const GlobalValue *>> mentioners;
  Symbols checked;
  Symbols callingOut;
  for (const GlobalValue &symbol : module.global_values()) {
    for (const GlobalValue *mentioned : mentionedBy(symbol))
      mentioners[mentioned].push_back(&symbol);
    if (needsChecking(symbol))
      checked.insert(&symbol);
    if (const auto *function = dyn_cast<Function>(&symbol); function && callsHost(*function))
      callingOut.insert(function);
  }
  for (size_t next = 0; next < checked.size(); ++next)
    checked.insert_range(mentioners.lookup(checked[next]));
  for (size_t next = 0; next < callingOut.size(); ++next)
    if (const auto &callee = *cast<Function>(callingOut[next]);
        !isFailure(callee) && !callee.hasFnAttribute(keysTag))
      for (const User *user : callingOut[next]->users())
        if (const auto *call = dyn_cast<CallBase>(user);
            call && call->getCalledOperand() == callingOut[next])
          callingOut.insert(call->getFunction());

  for (Function &function : module)
    if (languageOf(function) == Language::Rust && callingOut.contains(&function) &&
        !checked.contains(&function) &&
        StringRef(demangledName(function.getName())).ltrim("<&").starts_with("std::"))
      function.addFnAttr(tag);
}

bool isHostFunction(const Function &function) { return function.hasFnAttribute(tag); }

bool drawsHashKeys(const Instruction &call) {
  return isa<CallBase>(call) && cast<CallBase>(call).hasFnAttr(keysTag);
}

} // namespace cleave
