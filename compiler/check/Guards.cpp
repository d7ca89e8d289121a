// Finds the branches that guard a release, and warns where the host could forge one.
#include "check/Rules.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

/// Host memory, told apart as far as names and field types go.
using Cell = std::pair<const void *, uint64_t>;

Cell cellAt(const Value &address) {
  const auto *field = dyn_cast<GEPOperator>(&address);
  if (field && field->getNumIndices() == 2 && field->getSourceElementType()->isStructTy())
    return {field->getSourceElementType(), cast<ConstantInt>(field->getOperand(2))->getZExtValue()};
  return {getUnderlyingObject(&address), 0};
}

void appendOwnGuards(const Instance &instance, const Instruction &instruction,
                     std::vector<Guard> &guards) {
  for (const Instruction *branch : instance.shape.guardsOf(instance.shape.blockOf(instruction)))
    guards.push_back({&instance, branch});
}

/// The stores that put a released value in host memory, or that a released condition decides.
DenseMap<Cell, const Instruction *> releasedCells(const Program &program) {
  DenseMap<Cell, const Instruction *> cells;
  const auto isReleased = [](const Guard &guard) {
    return guard.instance->trust(*guard.branch) & Released;
  };
  for (const Instance *instance : program.instances) {
    if (none_of(instance->trusts, [](Trust trust) { return trust & Released; }))
      continue;
    for (const Instruction *instruction : instance->shape.instructions) {
      const auto *store = dyn_cast<StoreInst>(instruction);
      if (!store || instance->home(*store))
        continue;
      std::vector<Guard> guards;
      if (isa<ConstantInt>(store->getValueOperand()))
        appendOwnGuards(*instance, *store, guards);
      if ((instance->trust(*store->getValueOperand()) & Released) || any_of(guards, isReleased))
        cells.try_emplace(cellAt(*store->getPointerOperand()), store);
    }
  }
  return cells;
}

/// The store to one of `cells` that the guard's condition may have read.
const Instruction *storeBehind(const Guard &guard,
                               const DenseMap<Cell, const Instruction *> &cells) {
  SetVector<std::pair<const Instance *, const Value *>> inputs;
  inputs.insert({guard.instance, guard.branch});
  for (size_t next = 0; next < inputs.size(); ++next) {
    const auto [instance, value] = inputs[next];
    if (!instance->isHosts(*value) && !(instance->trust(*value) & Classified))
      continue;
    if (const auto *parameter = dyn_cast<Argument>(value))
      for (const auto &[caller, site] : instance->callers)
        inputs.insert({caller, site->getOperand(parameter->getArgNo())});
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || instance->isHostCall(*instruction))
      continue;
    if (const auto *load = dyn_cast<LoadInst>(instruction)) {
      if (const Instruction *store = cells.lookup(cellAt(*load->getPointerOperand())))
        return store;
    } else if (instance->calleesOf(*instruction).empty()) {
      for (const Operand &operand : instance->shape.operation(*instruction).operands)
        inputs.insert({instance, operand.value});
      if (const Instruction *chooser = instance->choosers.lookup(instruction))
        inputs.insert({instance, chooser});
    }
    for (const Instance *callee : instance->calleesOf(*instruction))
      if (callee->shape.exit && callee->shape.exit->getReturnValue())
        inputs.insert({callee, callee->shape.exit->getReturnValue()});
  }
  return nullptr;
}

} // namespace

Color releasedBy(const Instance &instance, const Instruction &instruction) {
  return instance.shape.operation(instruction).kind == Kind::CopyOut
             ? instance.color(instruction)
             : instance.releaser(instruction);
}

std::vector<Guard> guardsOf(const Instance &instance, const Instruction &instruction) {
  std::vector<Guard> guards;
  appendOwnGuards(instance, instruction, guards);
  SetVector<const Instance *> callees;
  callees.insert(&instance);
  for (size_t next = 0; next < callees.size(); ++next)
    for (const auto &[caller, site] : callees[next]->callers) {
      appendOwnGuards(*caller, *site, guards);
      callees.insert(caller);
    }
  return guards;
}

void checkGuardsStayInside(const Program &program, Diagnostics &diagnostics) {
  const auto cells = releasedCells(program);
  if (cells.empty())
    return;
  for (const Instance *instance : program.instances)
    for (const Instruction *release : instance->shape.instructions) {
      if (isa<ICmpInst>(release) || !releasedBy(*instance, *release))
        continue;
      for (const Guard &guard : guardsOf(*instance, *release))
        if (const Instruction *store = storeBehind(guard, cells))
          diagnostics.add(
              {placeOf(*release),
               "this release is guarded by a value that the host can change",
               {{placeOf(*store), "a released value is stored in host memory here"},
                {placeOf(*guard.branch), "it is read back for this test"}},
               "keep the value in a colored variable, and release it where it is tested",
               Severity::Warning});
    }
}

} // namespace cleave
