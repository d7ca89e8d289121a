#include "split/Slicer.h"

#include "colors/Markers.h"
#include "colors/Unwinding.h"
#include "split/Routes.h"

namespace cleave {
namespace {

/// Whether the instruction matters even if nothing uses its result.
bool isEffect(const Instance &instance, const Instruction &instruction) {
  const Operation &operation = instance.shape.operation(instruction);
  switch (operation.kind) {
  case Kind::Memory:
    return operation.writes() || operation.synchronizes;
  case Kind::Call:
    // The host checks that a pointer which it knows leads to a function of the right type.
    return instance.isHostCall(instruction) ||
           (cast<CallBase>(instruction).isIndirectCall() && !instance.branchOver(instruction) &&
            !instance.color(*cast<CallBase>(instruction).getCalledOperand()));
  case Kind::StartVarargs:
  case Kind::WriteErrno:
  case Kind::External:
  case Kind::Resume:
  case Kind::Abort:
  case Kind::CopyIn:
  case Kind::CopyOut:
  case Kind::Random:
    return true;
  default:
    return false;
  }
}

} // namespace

Slicer::Slicer(Slices &slices) : slices(slices) {
  errnoIsSecret = any_of(slices.program.instances, [](const Instance *instance) {
    return any_of(make_first_range(instance->placement.errnoBefore), IsaPred<LoadInst>);
  });
  findBarriers();
  for (const Instance *instance : slices.program.instances)
    addEffects(*instance);
  for (const Entry &entry : make_second_range(slices.program.entries))
    needResult(slices.at(*entry.instance, host));
}

void Slicer::findBarriers() {
  for (bool again = true; std::exchange(again, false);)
    for (Slice &slice : reverse(slices.slices))
      if (!slice.isBarrier && isBarrier(slices, slice))
        again = slice.isBarrier = true;
}

void Slicer::addEffects(const Instance &instance) {
  const auto addEffect = [&](Color partition, const Instruction &instruction) {
    Slice &slice = slices.at(instance, partition);
    makeLive(slice);
    run(slice, instruction);
  };
  for (const Instruction *instruction : instance.shape.instructions) {
    const Operation &operation = instance.shape.operation(*instruction);
    const Color home = operation.kind == Kind::Call ? host : instance.home(*instruction);
    if (const Color enclave = instance.mirroredIn(*instruction))
      addEffect(enclave, *instruction);
    if (isEffect(instance, *instruction) ||
        (operation.has(LibraryFunction::SetsErrno) && (home == host || errnoIsSecret)))
      addEffect(home, *instruction);
    // `errno = 0` comes before a call, which may be an enclave's.
    if (errnoIsSecret && operation.kind == Kind::WriteErrno && home == host &&
        isa<Constant>(instruction->getOperand(0)) && !slices.crossings(instance).isColorless)
      for (const Color enclave : seq(1U, slices.partitions))
        addEffect(enclave, *instruction);
  }
}

bool Slicer::addHandovers() {
  bool added = false;
  for (Slice &slice : slices.slices)
    for (const auto &[instruction, functions] : slice.instance->handovers) {
      const auto opensHere = [&](const Function *function) {
        const Entry entry = slices.program.entries.lookup(function);
        return entry.opening == Entry::Opening::OnHandover && slices.starts(entry, slice.partition);
      };
      if (slice.partition != host && any_of(functions, opensHere) &&
          slice.opens.insert(instruction).second) {
        makeLive(slice);
        keep(slice, slice.instance->shape.blockOf(*instruction));
        added = true;
      }
    }
  return added;
}

void Slicer::close() {
  while (!pending.empty() || !changed.empty() || addHandovers() || addThrowsFromHost()) {
    if (!pending.empty()) {
      const auto [slice, instruction] = pending.pop_back_val();
      needOperands(*slice, *instruction);
    } else if (!changed.empty()) {
      Slice &slice = *changed.pop_back_val();
      for (const Instruction *instruction : findRoutes(slices, slice))
        run(slice, *instruction);
    }
  }
}

Site Slicer::meetAt(const Instance &instance, const Instruction &instruction, Color first,
                    Color second) {
  for (const Color partition : {first, second}) {
    Slice &slice = slices.at(instance, partition);
    makeLive(slice);
    keep(slice, instance.shape.blockOf(instruction));
  }
  return ++slices.lastSite;
}

void Slicer::use(Slice &slice) {
  if (std::exchange(slice.used, true))
    return;
  const Instance &instance = *slice.instance;
  keep(slice, 0);
  if (instance.shape.exit)
    run(slice, *instance.shape.exit);
  if (slice.partition != host || !slices.crossings(instance).isColorless)
    return;
  // The host may run such a function as it was written, so it needs all of it.
  needResult(slice);
  for (const unsigned parameter : seq(instance.shape.parameterCount()))
    pass(slice, parameter);
  for (const Instruction *instruction : instance.shape.instructions)
    need(slice, *instruction);
}

void Slicer::makeLive(Slice &slice) {
  if (std::exchange(slice.live, true))
    return;
  use(slice);
  for (const Instruction *instruction : slice.instance->shape.instructions)
    if (slice.partition != host && isJumpPoint(*instruction))
      slice.jumpPoints[instruction] = meetAt(*slice.instance, *instruction, host, slice.partition);
  for (const auto &[caller, site] : slice.instance->callers) {
    makeLive(slices.at(*caller, slice.partition));
    run(slices.at(*caller, slice.partition), *site);
  }
}

void Slicer::keep(Slice &slice, BlockId block) {
  if (slice.kept[block])
    return;
  slice.kept.set(block);
  changed.insert(&slice);
}

void Slicer::run(Slice &slice, const Instruction &instruction) {
  if (slice.isRun(instruction))
    return;
  const Instance &instance = *slice.instance;
  const Color branch = instance.branchOver(instruction);
  require(!branch || branch == slice.partition || isa<ReturnInst>(instruction),
          "only its own enclave runs the code under a secret branch");
  slice.runs.set(instance.shape.slot(instruction));
  keep(slice, instance.shape.blockOf(instruction));
  changed.insert(&slice);
  pending.emplace_back(&slice, &instruction);
}

void Slicer::needResult(Slice &slice) {
  use(slice);
  const ReturnInst *exit = slice.instance->shape.exit;
  if (!std::exchange(slice.returnsValue, true) && exit && exit->getReturnValue())
    need(slice, *exit->getReturnValue());
}

/// A caller that did not look would run on past the throw.
void Slicer::needThrow(Slice &slice) {
  const Instance &instance = *slice.instance;
  if (!instance.shape.resume || instance.placement.key.branch ||
      std::exchange(slice.reportsThrow, true))
    return;
  run(slice, *instance.shape.resume);
  for (const auto &[caller, site] : instance.callers)
    if (Slice &outer = slices.at(*caller, slice.partition); outer.isRun(*site))
      pending.emplace_back(&outer, site);
}

/// An enclave learns whether a call threw from its own slice of the callee, if it runs one. It must
/// run one if a release may decide that.
void Slicer::needThrew(Slice &slice, const Instruction &threw) {
  const CallBase &call = callBefore(threw);
  if (slice.partition == host || slice.instance->color(threw) ||
      isThrowVouched(slices, *slice.instance, call) || slice.isRun(call)) {
    run(slice, call);
    pending.emplace_back(&slice, &call);
  } else {
    undecided.emplace_back(&slice, &threw);
  }
}

bool Slicer::addThrowsFromHost() {
  for (const auto &[slice, threw] : std::exchange(undecided, {}))
    if (!slice->isRun(callBefore(*threw)))
      transfer(*slice, *threw, Transfer::Kind::Direction, host);
  return !pending.empty() || !changed.empty();
}

void Slicer::need(Slice &slice, const Value &value, bool isOperand) {
  const Instance &instance = *slice.instance;
  require(!instance.color(value) || instance.color(value) == slice.partition,
          "only its own enclave uses a secret");
  if (!isa<Instruction, Argument>(value))
    return;
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (instruction && instance.shape.operation(*instruction).kind == Kind::Threw)
    return run(slice, *instruction);
  if (slice.partition != host && onlyHostKnows(instance, value) &&
      !isDerivedName(slices.program, instance, value)) {
    const bool isInput = isOperand || !instance.isHosts(value) || value.getType()->isPointerTy();
    return transfer(slice, value, isInput ? Transfer::Kind::Input : Transfer::Kind::Direction,
                    host);
  }
  const unsigned slot = instance.shape.slot(value);
  if (slice.needed[slot])
    return;
  const Color releaser = instruction ? instance.releaser(*instruction) : noColor;
  if (releaser && releaser != slice.partition)
    return transfer(slice, value, Transfer::Kind::Release, releaser);
  slice.needed.set(slot);
  if (!instruction)
    return pass(slice, slot);
  run(slice, *instruction);
  if (!instance.calleesOf(*instruction).empty())
    pending.emplace_back(&slice, instruction);
}

void Slicer::transfer(Slice &slice, const Value &value, Transfer::Kind kind, Color source) {
  const Instance &instance = *slice.instance;
  auto &values = slices.allCrossings[instance.index].values;
  Transfer &transfer = values.try_emplace(&value, Transfer{kind, 0, source}).first->second;
  transfer.kind = std::max(transfer.kind, kind);
  if (!transfer.receivers.insert(slice.partition))
    return;
  const auto *definition = dyn_cast<Instruction>(&value);
  const Site site = meetAt(instance, definition ? *definition : instance.function().front().front(),
                           source, slice.partition);
  values.find(&value)->second.site = site;
  need(slices.at(instance, source), value);
}

void Slicer::pass(Slice &slice, unsigned parameter) {
  if (slice.runs[parameter])
    return;
  slice.runs.set(parameter);
  for (const auto &[caller, site] : slice.instance->callers)
    if (Slice &outer = slices.at(*caller, slice.partition); outer.isRun(*site))
      passAt(outer, *site, slice, parameter);
}

void Slicer::passAt(Slice &caller, const Instruction &call, const Slice &callee,
                    unsigned parameter) {
  if (caller.instance->shape.operation(call).kind != Kind::Call)
    return;
  for (const Use &argument : cast<CallBase>(call).args())
    if (callee.instance->shape.parameterFor(argument.getOperandNo()) == parameter)
      need(caller, *argument, callee.instance->placement.key.branch != noColor);
}

void Slicer::runCallees(Slice &slice, const Instruction &instruction) {
  const Instance &instance = *slice.instance;
  const bool isCallback = instance.shape.operation(instruction).kind != Kind::Call;
  const Instruction *threw = threwAfter(instruction);
  if (threw && instance.shape.operation(*threw).kind != Kind::Threw)
    threw = nullptr;
  if (threw && (slice.partition == host || instance.color(*threw)))
    run(slice, branchOn(*threw));
  for (const Instance *callee : instance.calleesOf(instruction)) {
    Slice &inner = slices.at(*callee, slice.partition);
    use(inner);
    if (threw && slice.partition != host && slice.isRun(*threw))
      needThrow(inner);
    if (threw && inner.reportsThrow)
      run(slice, branchOn(*threw));
    if (isCallback || slice.needed[instance.shape.slot(instruction)])
      needResult(inner);
    for (const unsigned parameter : seq(callee->shape.parameterCount()))
      if (inner.runs[parameter])
        passAt(slice, instruction, inner, parameter);
  }
}

/// The host's half of an enclave's operation that takes bytes from it or gives bytes to it.
void Slicer::needBytes(Slice &slice, const Instruction &instruction) {
  const Instance &instance = *slice.instance;
  const Operation &operation = instance.shape.operation(instruction);
  if (slices.crossings(instance).bytes.contains(&instruction))
    return;
  const Site site = meetAt(instance, instruction, host, slice.partition);
  slices.allCrossings[instance.index].bytes[&instruction] = site;
  Slice &outside = slices.at(instance, host);
  for (const Operand &operand : operation.operands) {
    const bool isExtent = operand.access == Access::Length ||
                          (operation.kind == Kind::CopyIn && operand.access == Access::Value);
    if (!instance.color(*operand.value) && (isExtent || operand.access != Access::Value))
      need(outside, *operand.value);
  }
}

void Slicer::needOperands(Slice &slice, const Instruction &instruction) {
  const Instance &instance = *slice.instance;
  const Shape &shape = instance.shape;
  const Operation &operation = shape.operation(instruction);
  const bool isEnclave = slice.partition != host;
  runCallees(slice, instruction);
  if (operation.kind == Kind::Threw)
    return needThrew(slice, instruction);
  if (isEnclave && operation.kind == Kind::Resume && !instance.branchOver(instruction))
    return;
  if (instruction.isTerminator() && shape.successors[shape.blockOf(instruction)].size() > 1)
    for (const BlockId next : shape.successors[shape.blockOf(instruction)])
      keep(slice, next);
  if (operation.kind == Kind::Return || (isEnclave && operation.kind == Kind::Abort) ||
      (isEnclave && isa<CallBase>(instruction) && instruction.isTerminator()))
    return;
  if (operation.kind == Kind::Call) {
    need(slice, *cast<CallBase>(instruction).getCalledOperand());
    if (!instance.isHostCall(instruction))
      return;
  }
  if (operation.kind == Kind::StartVarargs)
    pass(slice, shape.varargsSlot());
  if (const auto *local = dyn_cast<AllocaInst>(&instruction); local && !local->isStaticAlloca())
    for (const Instruction *mark : shape.instructions)
      if (shape.operation(*mark).kind == Kind::StackMark &&
          is_contained({noColor, slice.partition}, instance.branchOver(*mark)))
        run(slice, *mark);

  SmallVector<Operand, 2> outside;
  if (isEnclave && operation.kind == Kind::CopyOut)
    outside = {operation.operands[CopyOutOperand::destination]};
  else if (isEnclave)
    outside = copiedIn(instance, instruction);
  if (!outside.empty())
    needBytes(slice, instruction);

  for (const auto &[index, operand] : enumerate(operation.operands)) {
    if (any_of(outside, [&](const Operand &each) { return each.value == operand.value; }))
      continue;
    const bool steers =
        operation.kind == Kind::Branch || (isa<SelectInst>(instruction) && index == 0);
    const bool isOperand = instance.home(instruction) || operation.kind == Kind::Classify ||
                           operation.kind == Kind::Mirror;
    need(slice, *operand.value, isOperand && !steers);
  }
}

} // namespace cleave
