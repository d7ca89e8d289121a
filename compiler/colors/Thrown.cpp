#include "colors/Thrown.h"

#include "colors/Colors.h"
#include "support/Origins.h"

namespace cleave {
namespace {

/// The standard library's classes, whose descriptions are not in the module.
struct StandardType {
  StringLiteral type;
  StringLiteral base;
  /// How the symbols of the functions that throw it begin.
  StringLiteral throwers;
};

constexpr StringLiteral exception = "_ZTISt9exception";
constexpr StringLiteral logicError = "_ZTISt11logic_error";
constexpr StringLiteral runtimeError = "_ZTISt13runtime_error";

constexpr StandardType standardTypes[] = {
    {logicError, exception, ""},
    {runtimeError, exception, "_ZSt21__throw_runtime_error"},
    {"_ZTISt12out_of_range", logicError, "_ZSt20__throw_out_of_range _ZSt24__throw_out_of_range"},
    {"_ZTISt16invalid_argument", logicError, "_ZSt24__throw_invalid_argument"},
    {"_ZTISt12domain_error", logicError, "_ZSt20__throw_domain_error"},
    {"_ZTISt12length_error", logicError, ""},
    {"_ZTISt11range_error", runtimeError, "_ZSt19__throw_range_error"},
    {"_ZTISt14overflow_error", runtimeError, "_ZSt22__throw_overflow_error"},
    {"_ZTISt15underflow_error", runtimeError, "_ZSt23__throw_underflow_error"},
    {"_ZTISt12system_error", runtimeError, ""},
    {"_ZTISt17bad_function_call", exception, "_ZSt25__throw_bad_function_call"},
    {"_ZTISt8bad_cast", exception, "_ZSt16__throw_bad_cast __cxa_bad_cast"},
    {"_ZTISt10bad_typeid", exception, "__cxa_bad_typeid"},
    {"_ZTISt12bad_weak_ptr", exception, ""},
    {"_ZTISt9bad_alloc", exception, ""},
    {"_ZTISt20bad_array_new_length", "_ZTISt9bad_alloc", ""},
};

bool isDerivedFrom(ThrownType type, ThrownType base, const Module &module) {
  if (type == base)
    return true;
  for (const StandardType &standard : standardTypes)
    if (standard.type == type)
      return isDerivedFrom(standard.base, base, module);
  const GlobalVariable *description = module.getNamedGlobal(type);
  return description && description->hasInitializer() &&
         any_of(globalsIn(*description->getInitializer()), [&](const GlobalValue *part) {
           return part->getName().starts_with("_ZTI") &&
                  isDerivedFrom(part->getName(), base, module);
         });
}

} // namespace

ThrownType typeThrownBy(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return "";
  if (callee->getName() == "__cxa_throw")
    return isa<GlobalValue>(call.getArgOperand(1)) ? call.getArgOperand(1)->getName()
                                                   : ThrownType(anyType);
  for (const StandardType &standard : standardTypes)
    for (const StringRef prefix : split(standard.throwers, ' '))
      if (!prefix.empty() && callee->getName().starts_with(prefix))
        return standard.type;
  return "";
}

bool isRethrow(const CallBase &call) {
  return call.getCalledOperand()->getName() == "__cxa_rethrow";
}

bool isSureToCatch(const Value &clause, ThrownType type, const Module &module) {
  return !isa<GlobalValue>(clause) || isDerivedFrom(type, clause.getName(), module);
}

/// Pointers convert in more ways than their descriptions show.
bool mayCatch(const Value &clause, ThrownType type, const Module &module) {
  return isSureToCatch(clause, type, module) || type == anyType ||
         (clause.getName().starts_with("_ZTIP") && (type.starts_with("_ZTIP") || type == "_ZTIDn"));
}

Throwers::Throwers(const Module &module) {
  if (!module.getFunction("__gxx_personality_v0"))
    return;
  for (bool changed = true; std::exchange(changed, false);)
    for (const Function &function : module)
      for (const Instruction &instruction : instructions(function))
        if (const auto *call = dyn_cast<CallBase>(&instruction); call && !function.doesNotThrow())
          for (const ThrownType type : within(*call))
            if (byFunction[&function].insert(type).second) {
              changed = true;
              if (function.hasAddressTaken())
                byType[function.getFunctionType()].insert(type);
            }
}

std::set<ThrownType> Throwers::within(const CallBase &call) const {
  if (call.doesNotThrow())
    return {};
  if (const ThrownType type = typeThrownBy(call); !type.empty())
    return {type};
  const Function *callee = call.getCalledFunction();
  // The standard library throws again only what has been counted where it was first thrown.
  if ((isRethrow(call) && isUsers(*call.getFunction())) || (callee && isLibrary(*callee)))
    return {anyType};
  return callee ? byFunction.lookup(callee) : byType.lookup(call.getFunctionType());
}

} // namespace cleave
