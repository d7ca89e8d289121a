#include "colors/Colors.h"

#include "colors/Library.h"
#include "colors/Markers.h"
#include "colors/Statics.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

constexpr StringLiteral globalAnnotations = "llvm.global.annotations";

StringRef textAfter(StringRef prefix, const Value *annotation) {
  StringRef text;
  return getConstantStringInfo(annotation, text) && text.consume_front(prefix) ? text : "";
}

/// The variables, and the functions of libraries, whose addresses the initial value holds.
SmallVector<const GlobalObject *> pointees(const GlobalVariable &global) {
  SmallVector<const GlobalObject *> result;
  if (global.hasInitializer() && !global.getName().starts_with("llvm."))
    for (const GlobalValue *target : globalsIn(*global.getInitializer()))
      if (isa<GlobalVariable>(target) || !libraryColor(*target).empty())
        result.push_back(cast<GlobalObject>(target));
  return result;
}

} // namespace

SmallVector<std::pair<GlobalValue *, StringRef>> annotatedGlobals(const Module &module,
                                                                  StringRef prefix) {
  SmallVector<std::pair<GlobalValue *, StringRef>> result;
  if (const GlobalVariable *list = module.getNamedGlobal(globalAnnotations))
    for (const Value *entry : list->getInitializer()->operands()) {
      const auto *fields = cast<ConstantStruct>(entry);
      if (const StringRef text = textAfter(prefix, fields->getOperand(1)); !text.empty())
        result.emplace_back(cast<GlobalValue>(fields->getOperand(0)->stripPointerCasts()), text);
    }
  return result;
}

SmallSetVector<const GlobalValue *, 4> globalsIn(const Constant &constant) {
  SmallSetVector<const GlobalValue *, 4> globals;
  SmallPtrSet<const Constant *, 8> seen;
  SmallVector<const Constant *> pending{&constant};
  while (!pending.empty()) {
    const Constant *next = pending.pop_back_val();
    if (const auto *global = dyn_cast<GlobalValue>(next)) {
      globals.insert(global);
      continue;
    }
    for (const Value *operand : next->operands())
      if (const auto *part = dyn_cast<Constant>(operand); part && seen.insert(part).second)
        pending.push_back(part);
  }
  return globals;
}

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

SetVector<const GlobalValue *> reachedFrom(const GlobalValue &root,
                                           function_ref<bool(const GlobalValue &)> test) {
  SetVector<const GlobalValue *> reached;
  reached.insert(&root);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const GlobalValue *mentioned : mentionedBy(*reached[next]))
      if (!test || test(*mentioned))
        reached.insert(mentioned);
  return reached;
}

StringRef annotatedColor(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::var_annotation)
    return "";
  return textAfter(colorPrefix, call->getArgOperand(1));
}

bool hasColors(const Module &module) {
  const auto isInLibrary = [](const GlobalValue &symbol) { return !libraryColor(symbol).empty(); };
  return !annotatedGlobals(module, colorPrefix).empty() ||
         any_of(module.global_values(), isInLibrary) ||
         any_of(module.globals(),
                [](const GlobalVariable &global) { return !impliedColor(global).empty(); }) ||
         any_of(module, [](const Function &function) {
           return any_of(instructions(function), [](const Instruction &each) {
             return !annotatedColor(each).empty() || !placedColor(each).empty();
           });
         });
}

void Colors::read(Module &module, Diagnostics &diagnostics) {
  readGlobals(module, diagnostics);
  readLocals(module);
  placeGlobals(module);
  checkInitializers(module, diagnostics);
}

Color Colors::intern(StringRef name) {
  const auto known = find(drop_begin(names), name);
  if (known != names.end())
    return known - names.begin();
  names.push_back(name.str());
  return count();
}

void Colors::readGlobals(Module &module, Diagnostics &diagnostics) {
  for (const auto &[global, name] : annotatedGlobals(module, colorPrefix))
    objects[global] = intern(name);
  for (const GlobalVariable &global : module.globals())
    if (const StringRef name = impliedColor(global); !name.empty())
      objects[&global] = intern(name);
  for (const GlobalValue &symbol : module.global_values())
    if (const StringRef name = libraryColor(symbol); !name.empty())
      if (objects.try_emplace(&symbol, intern(name)).first->second != intern(name))
        diagnostics.error(symbol,
                          "'" + sourceName(symbol) +
                              "' has a color other than that of its file, '" + name + "'",
                          "move it to a file that is compiled without --color");
  if (GlobalVariable *list = module.getNamedGlobal(globalAnnotations))
    list->eraseFromParent();
}

void Colors::readLocals(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (const StringRef name = annotatedColor(instruction); !name.empty()) {
        const Value *local = getUnderlyingObject(instruction.getOperand(0));
        require(isa<AllocaInst>(local), "a colored local has a stack slot");
        objects[local] = intern(name);
        instruction.eraseFromParent();
      } else if (const StringRef placed = placedColor(instruction); !placed.empty()) {
        objects[&instruction] = intern(placed);
      }
}

/// Constants follow what they point to, and unnamed literals follow what points to them.
void Colors::placeGlobals(Module &module) {
  std::vector<std::pair<const GlobalVariable *, const GlobalObject *>> pointers;
  for (const GlobalVariable &global : module.globals())
    for (const GlobalObject *pointee : pointees(global))
      pointers.emplace_back(&global, pointee);

  for (bool changed = true; std::exchange(changed, false);)
    for (const auto &[from, to] : pointers) {
      if (of(*from) && to->getName().starts_with(".compoundliteral") &&
          !cast<GlobalVariable>(to)->isConstant())
        changed |= objects.try_emplace(to, of(*from)).second;
      if (of(*to) && from->isConstant())
        changed |= objects.try_emplace(from, of(*to)).second;
    }

  for (const GlobalVariable &global : module.globals())
    if (!of(global) && !isStandardConstant(global) &&
        (!global.isConstant() || global.isDeclaration() || global.isThreadLocal()))
      host.insert(&global);
  for (bool changed = true; std::exchange(changed, false);)
    for (const auto &[from, to] : pointers)
      if (isHost(*to) && !of(*from))
        changed |= host.insert(from).second;
}

void Colors::checkInitializers(const Module &module, Diagnostics &diagnostics) const {
  const auto where = [&](const GlobalObject &global) -> std::string {
    return of(global) ? "enclave '" + name(of(global)) + "'" : "the host";
  };
  for (const GlobalVariable &global : module.globals()) {

    for (const GlobalObject *pointee : pointees(global))
      if (of(*pointee) != of(global) && (of(*pointee) || isHost(*pointee)))
        diagnostics.add({placeOf(global),
                         formatv("'{0}' lives in {1} but points into {2}", sourceName(global),
                                 where(global), where(*pointee)),
                         {{placeOf(*pointee), "it points to '" + sourceName(*pointee) + "'"}},
                         "give a pointer the color of what it points to"});
  }
}

void checkDeclarations(Module &module, Diagnostics &diagnostics) {
  struct Declaration {
    StringRef color;
    Place place;
  };
  const auto describe = [](StringRef color) {
    return color == "-" ? "no color" : "color(" + color.str() + ")";
  };

  const std::string assembly = module.getModuleInlineAsm();
  std::string rest;
  MapVector<StringRef, Declaration> first;
  for (StringRef line : split(StringRef(assembly).rtrim('\n'), '\n')) {
    if (!line.consume_front("# cleave.declares ")) {
      rest += line.str() + "\n";
      continue;
    }
    SmallVector<StringRef, 5> fields;
    line.split(fields, ' ', 4);
    require(fields.size() == 5, "a record of a declaration has five fields");
    Declaration next{fields[1], {.file = fields[4].str()}};
    require(to_integer(fields[2], next.place.line) && to_integer(fields[3], next.place.column),
            "a record of a declaration has a line and a column");
    const Declaration &known = first.try_emplace(fields[0], next).first->second;
    if (known.color == next.color)
      continue;
    const auto [symbol, parameter] = fields[0].split('@').first.split('#');
    diagnostics.add({next.place,
                     formatv("{0}'{1}' is declared with {2} here and with {3} elsewhere",
                             parameter.empty() ? "" : "a parameter of ", demangledName(symbol),
                             describe(next.color), describe(known.color)),
                     {{known.place, "the other declaration is here"}},
                     "declare it once, with its color, in a header that both files include"});
  }
  module.setModuleInlineAsm(StringRef(rest).trim());

  for (const auto &[symbol, declaration] : first)
    if (const GlobalVariable *global = module.getNamedGlobal(symbol);
        global && global->isDeclaration() && declaration.color != "-")
      diagnostics.add({.place = declaration.place,
                       .message = formatv("'{0}' has a color, but no file compiled by cleave cc "
                                          "defines it",
                                          demangledName(symbol)),
                       .help = "compile its definition with cleave cc, and link that object"});
}

} // namespace cleave
