#include "check/Targets.h"

#include "colors/Colors.h"
#include "colors/VirtualTables.h"

namespace cleave {
namespace {

/// The struct type and field that `address` selects last, if it plainly selects one.
std::optional<std::pair<const Type *, unsigned>> fieldAt(const Value &address) {
  const auto *step = dyn_cast<GEPOperator>(&address);
  if (!step || step->getNumIndices() != 2 || !step->getSourceElementType()->isStructTy())
    return std::nullopt;
  return std::pair(step->getSourceElementType(),
                   cast<ConstantInt>(step->getOperand(2))->getZExtValue());
}

/// Collects that field of every such struct. False if the table's types do not show them all.
bool collectField(const Constant &table, const Type &type, unsigned field,
                  SmallVectorImpl<const Constant *> &found) {
  if (table.getType() == &type) {
    found.push_back(table.getAggregateElement(field));
    return true;
  }
  if (const auto *record = dyn_cast<StructType>(table.getType()); record && record->isLiteral())
    return false;
  return !isa<ConstantAggregate>(table) || all_of(table.operands(), [&](const Value *part) {
    return collectField(*cast<Constant>(part), type, field, found);
  });
}

} // namespace

Targets::Targets(const Module &module) {
  const auto add = [&](const GlobalValue &global) {
    numbers[&global] = globals.size();
    globals.push_back(&global);
  };
  for (const Function &function : module)
    add(function);
  for (bool changed = true; std::exchange(changed, false);)
    for (const GlobalVariable &table : module.globals())
      if (table.isConstant() && table.hasInitializer() && !numbers.contains(&table) &&
          of(*table.getInitializer())) {
        add(table);
        changed = true;
      }
}

TargetSet Targets::intern(std::vector<unsigned> members) {
  sort(members);
  members.erase(unique(members), members.end());
  const auto [entry, isNew] = known.try_emplace(members, sets.size());
  if (isNew)
    sets.push_back(std::move(members));
  return entry->second;
}

TargetSet Targets::of(const Constant &constant) {
  std::vector<unsigned> members;
  for (const GlobalValue *global : globalsIn(constant)) {
    const auto *alias = dyn_cast<GlobalAlias>(global);
    if (const auto number = numbers.find(alias ? alias->getAliaseeObject() : global);
        number != numbers.end())
      members.push_back(number->second);
  }
  return intern(std::move(members));
}

TargetSet Targets::unite(TargetSet left, TargetSet right) {
  if (left == right || !left || !right)
    return std::max(left, right);
  std::vector<unsigned> members = sets[left];
  append_range(members, sets[right]);
  return intern(std::move(members));
}

TargetSet Targets::loadedFrom(TargetSet set, const LoadInst &load) {
  if (!set)
    return set;
  const auto [entry, isNew] = loads.try_emplace({set, &load}, 0);
  if (!isNew)
    return entry->second;
  const auto field = fieldAt(*load.getPointerOperand());
  for (const unsigned member : std::vector(sets[set])) {
    const auto *table = dyn_cast<GlobalVariable>(globals[member]);
    if (!table)
      continue;
    SmallVector<const Constant *> parts;
    if (const auto slots = slotsIn(*table, load))
      parts = *slots;
    else if (!field ||
             !collectField(*table->getInitializer(), *field->first, field->second, parts) ||
             parts.empty())
      parts = {table->getInitializer()};
    for (const Constant *part : parts)
      entry->second = unite(entry->second, of(*part));
  }
  return entry->second;
}

std::vector<const Function *> Targets::functionsIn(TargetSet set) const {
  std::vector<const Function *> functions;
  for (const unsigned member : sets[set])
    if (const auto *function = dyn_cast<Function>(globals[member]))
      functions.push_back(function);
  return functions;
}

std::vector<const Function *> Targets::functionsBehind(TargetSet set, const LoadInst *load) const {
  SetVector<unsigned> reached(sets[set].begin(), sets[set].end());
  for (size_t next = 0; next < reached.size(); ++next) {
    const auto *table = dyn_cast<GlobalVariable>(globals[reached[next]]);
    if (!table)
      continue;
    const auto slots = load ? slotsIn(*table, *load) : std::nullopt;
    for (const Constant *part : slots ? *slots : SmallVector{table->getInitializer()})
      for (const GlobalValue *global : globalsIn(*part))
        if (const auto number = numbers.find(global); number != numbers.end())
          reached.insert(number->second);
  }
  auto members = reached.takeVector();
  sort(members);
  std::vector<const Function *> functions;
  for (const unsigned member : members)
    if (const auto *function = dyn_cast<Function>(globals[member]))
      functions.push_back(function);
  return functions;
}

} // namespace cleave
