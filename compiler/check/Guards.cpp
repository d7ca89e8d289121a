// Finds the branches that guard a release, and warns where the host could forge one.
#include "check/Rules.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

/// Host memory, told apart as far as names and field types go.
using Cell = std::pair<const void *, uint64_t>;

using Cells = DenseMap<Cell, const Instruction *>;

/// The variables that a pointer may be into, through the callers that pass it.
void findVariables(const Instance &instance, const Value &address, int64_t offset, unsigned depth,
                   SmallVectorImpl<Cell> &cells) {
  constexpr unsigned deepestCall = 3;
  int64_t own = 0;
  const Value *base =
      GetPointerBaseWithConstantOffset(&address, own, instance.function().getDataLayout());
  const auto *parameter = dyn_cast<Argument>(base);
  if (!parameter || depth == deepestCall)
    return cells.push_back({base, offset + own});
  for (const auto &[caller, site] : instance.callers)
    if (caller->shape.operation(*site).kind == Kind::Call)
      findVariables(*caller, *site->getOperand(parameter->getArgNo()), offset + own, depth + 1,
                    cells);
}

/// A library's fields are no guide, since every string and container has the same ones.
SmallVector<Cell> cellsAt(const Instance &instance, const Instruction &access,
                          const Value &address) {
  const auto *field = dyn_cast<GEPOperator>(&address);
  if (field && field->getNumIndices() == 2 && field->getSourceElementType()->isStructTy() &&
      isUsers(instance.function()) && inlinedLibraryName(access).empty())
    return {
        {field->getSourceElementType(), cast<ConstantInt>(field->getOperand(2))->getZExtValue()}};
  if (isC(instance.function()))
    return {{getUnderlyingObject(&address), 0}};
  SmallVector<Cell> cells;
  findVariables(instance, address, 0, 0, cells);
  return cells;
}

/// C++ and Rust move their values from one variable to the next as bytes.
void followCopies(const Program &program, Cells &cells) {
  constexpr uint64_t largestCopy = 256;
  std::vector<std::tuple<Cell, Cell, uint64_t>> copies;
  for (const Instance *instance : program.instances)
    for (const Instruction *instruction : instance->shape.instructions) {
      const auto *copy = dyn_cast<MemTransferInst>(instruction);
      const auto *length = copy ? dyn_cast<ConstantInt>(copy->getLength()) : nullptr;
      if (!length || length->getZExtValue() > largestCopy || isC(instance->function()) ||
          !isUsers(instance->function()) || instance->home(*copy))
        continue;
      for (const Cell &from : cellsAt(*instance, *copy, *copy->getRawSource()))
        for (const Cell &to : cellsAt(*instance, *copy, *copy->getRawDest()))
          copies.emplace_back(from, to, length->getZExtValue());
    }
  for (bool changed = true; std::exchange(changed, false);)
    for (const auto &[from, to, length] : copies)
      for (const uint64_t offset : seq(length))
        if (const Instruction *store = cells.lookup({from.first, from.second + offset}))
          changed |= cells.try_emplace({to.first, to.second + offset}, store).second;
}

bool isReleased(const Guard &guard) { return guard.instance->trust(*guard.branch) & Released; }

void appendOwnGuards(const Instance &instance, const Instruction &instruction,
                     std::vector<Guard> &guards) {
  for (const Instruction *branch : instance.shape.guardsOf(instance.shape.blockOf(instruction)))
    guards.push_back({&instance, branch});
}

/// The stores that put a released value in host memory, or that a released condition decides.
Cells releasedCells(const Program &program) {
  Cells cells;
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
        for (const Cell &cell : cellsAt(*instance, *store, *store->getPointerOperand()))
          cells.try_emplace(cell, store);
    }
  }
  followCopies(program, cells);
  return cells;
}

/// Rust keeps the tag of a `Result` in a pointer or a capacity of its error's, as a value that
/// those cannot have. A hostile host can give them that value.
bool hidesReleasedTag(const Instance &instance, const PHINode &phi) {
  if (languageOf(instance.function()) != Language::Rust || !(instance.trust(phi) & HostData))
    return false;
  return any_of(phi.incoming_values(), [&](const Use &choice) {
    const auto *number = dyn_cast<ConstantInt>(choice);
    const BasicBlock &from = *phi.getIncomingBlock(choice);
    std::vector<Guard> guards;
    if (instance.shape.mayRun(instance.shape.id(from)) &&
        (isa<ConstantPointerNull>(choice) || (number && number->isNegative())))
      appendOwnGuards(instance, *from.getTerminator(), guards);
    return any_of(guards, isReleased);
  });
}

/// The store to one of `cells` that the guard's condition may have read.
const Instruction *storeBehind(const Guard &guard, const Cells &cells) {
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
      for (const Cell &cell : cellsAt(*instance, *load, *load->getPointerOperand()))
        if (const Instruction *store = cells.lookup(cell))
          return store;
    } else if (isa<PHINode>(instruction) &&
               hidesReleasedTag(*instance, *cast<PHINode>(instruction))) {
      return instruction;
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
  const Cells cells = releasedCells(program);
  if (cells.empty() && all_of(program.module, isC))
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
               languageOf(instance->function()) == Language::Rust
                   ? "test the released bool itself, or return it as one"
                   : "keep the value in a colored variable, and release it where it is tested",
               Severity::Warning});
    }
}

} // namespace cleave
