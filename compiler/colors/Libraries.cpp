#include "colors/Libraries.h"

#include "colors/Normalize.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

constexpr StringLiteral tag = "cleave-color";

bool speaksOfColors(const Function &callee, const User &call) {
  const StringRef name = callee.getName();
  if (!is_contained({Intrinsic::var_annotation, Intrinsic::ptr_annotation},
                    callee.getIntrinsicID()))
    return name.starts_with("__cleave_") || name.ends_with("classify_bytes");
  StringRef text;
  return getConstantStringInfo(call.getOperand(1), text) && text.starts_with("cleave.");
}

} // namespace

void tagLibrary(Module &unit) {
  StringRef color;
  std::string rest;
  for (StringRef line : split(unit.getModuleInlineAsm(), '\n'))
    // Its headers give its globals no color, and a program that redeclares them may give one.
    if (line.consume_front("# cleave.library "))
      color = line;
    else if (!line.starts_with("# cleave.declares ") || !line.contains(" - "))
      rest += line.str() + "\n";
  if (color.empty())
    return;
  for (Function &function : unit)
    if (!function.isDeclaration())
      function.addFnAttr(tag, color);
  for (GlobalVariable &global : unit.globals())
    if (!global.isDeclaration() && !global.isConstant() && !global.hasAppendingLinkage())
      global.addAttribute(tag, color);
  unit.setModuleInlineAsm(StringRef(rest).trim());
}

void settleLibraries(Module &module, ArrayRef<GlobalValue *> exported) {
  if (none_of(module.global_values(),
              [](const GlobalValue &each) { return !libraryColor(each).empty(); }))
    return;
  SetVector<Function *> checked;
  if (Function *main = module.getFunction("main"))
    checked.insert(main);
  for (Function &callee : module)
    for (User *user : callee.users())
      if (auto *call = dyn_cast<CallBase>(user);
          call && callee.isDeclaration() && speaksOfColors(callee, *call))
        checked.insert(call->getFunction());
  for (size_t next = 0; next < checked.size(); ++next)
    if (isLibrary(*checked[next])) {
      checked[next]->removeFnAttr(tag);
      for (User *user : checked[next]->users())
        if (auto *call = dyn_cast<CallBase>(user);
            call && call->getCalledOperand() == checked[next])
          checked.insert(call->getFunction());
    }

  const DenseSet<GlobalValue *> isExported(from_range, exported);
  for (GlobalValue &symbol : module.global_values())
    if (!libraryColor(symbol).empty() && !isExported.contains(&symbol))
      symbol.setLinkage(Function::InternalLinkage);
  removeUnused(module);
}

StringRef libraryColor(const GlobalValue &symbol) {
  if (const auto *function = dyn_cast<Function>(&symbol))
    return function->getFnAttribute(tag).getValueAsString();
  const auto *variable = dyn_cast<GlobalVariable>(&symbol);
  return variable ? variable->getAttribute(tag).getValueAsString() : "";
}

} // namespace cleave
