#include "check/Exceptions.h"

#include "check/Secrecy.h"
#include "colors/Failures.h"
#include "colors/Markers.h"
#include "colors/Unwinding.h"

namespace cleave {
namespace {

bool addType(std::vector<Thrown> &all, const Thrown &thrown) {
  const bool isNew = none_of(all, [&](const Thrown &each) { return each.type == thrown.type; });
  if (isNew)
    all.push_back(thrown);
  return isNew;
}

/// The enclave that runs all of a call, if one does.
Color ownerOf(const Placement &placement, const CallBase &call) {
  const Shape &shape = placement.shape;
  if (const Color branch = placement.branchColors[shape.blockOf(call)])
    return branch;
  if (shape.operation(call).kind == Kind::Call)
    return placement.owners.lookup(&call);
  return placement.labels[shape.slot(call)].color;
}

bool mayThrowInHost(const Placement &placement, const CallBase &call) {
  return !ownerOf(placement, call) &&
         (placement.shape.operation(call).kind != Kind::Call || call.isIndirectCall() ||
          any_of(placement.callees.lookup(&call),
                 [](const Placement *callee) { return callee->exceptions.leavesByHost(*callee); }));
}

} // namespace

bool Exceptions::mayBeTrue(const Placement &placement, const Instruction &test) const {
  if (markerOf(test) == Marker::Escapes)
    return placement.key.isCaught || !placement.branchColors[placement.shape.blockOf(test)];
  const CallBase &call = callBefore(test);
  return colorAfter(call) || mayThrowInHost(placement, call);
}

bool Exceptions::reach(const Placement &placement, BlockId block) {
  const Shape &shape = placement.shape;
  const auto leadsHere = [&](const BasicBlock *from) -> bool {
    const Instruction *test = unwindingTestOf(*from->getTerminator());
    if (!reached[shape.id(*from)] || !test)
      return reached[shape.id(*from)];
    if (from->getTerminator()->getSuccessor(0) == shape.blocks[block])
      return mayBeTrue(placement, *test);
    return markerOf(*test) == Marker::Threw || !mayBeTrue(placement, *test);
  };
  if (!shape.hasUnwinding)
    return false;
  const bool wasReached = reached[block];
  reached[block] = block == 0 || any_of(predecessors(shape.blocks[block]), leadsHere);
  return reached[block] != wasReached;
}

std::vector<Thrown> Exceptions::thrownBy(const Placement &placement, const CallBase &call) const {
  const Color owner = ownerOf(placement, call);
  if (isRethrow(call) && !caught.empty())
    return caught;
  if (throwsItself(call) || placement.shape.operation(call).has(LibraryFunction::Colored)) {
    const ThrownType type = typeThrownBy(call);
    return std::vector<Thrown>(
        owner ? 1 : 0, {type.empty() ? ThrownType(anyType) : type, owner, &placement, &call});
  }
  std::vector<Thrown> thrown;
  for (const Placement *callee : placement.callees.lookup(&call))
    append_range(thrown, callee->exceptions.escaping);
  return thrown;
}

bool Exceptions::handle(const CallBase &call, const Thrown &thrown) {
  bool changed = false;
  for (const Value *clause : clausesOf(call)) {
    if (!mayCatch(*clause, thrown.type, *call.getModule()))
      continue;
    changed |= addType(caught, thrown);
    if (handlingOf(call) != Handling::Cleanup)
      changed |= catches.try_emplace(&call, thrown).second;
    if (isSureToCatch(*clause, thrown.type, *call.getModule()))
      return changed;
  }
  return addType(escaping, thrown) || changed;
}

bool Exceptions::followCall(const Placement &placement, const CallBase &call) {
  bool changed = false;
  for (const Thrown &thrown : thrownBy(placement, call)) {
    changed |= handle(call, thrown);
    if (placement.key.isCaught || catches.contains(&call))
      changed |= secretly.try_emplace(&call, thrown.color).second;
  }
  return changed;
}

bool Exceptions::followHandlers(const Placement &placement) {
  bool changed = false;
  const Shape &shape = placement.shape;
  if (caught.empty())
    return false;
  for (const Instruction *instruction : shape.instructions) {
    if (reached[shape.blockOf(*instruction)] || !mayUnwind(*instruction))
      continue;
    const auto &call = cast<CallBase>(*instruction);
    if (isRethrow(call))
      for (const Thrown &thrown : std::vector(caught))
        changed |= handle(call, thrown);
    else if (throwsItself(call))
      changed |= handle(call, {typeThrownBy(call), caught.front().color, &placement, &call});
  }
  return changed;
}

const Thrown *Exceptions::caughtAt(const Instruction &call) const {
  const auto found = catches.find(&call);
  return found == catches.end() ? nullptr : &found->second;
}

bool Exceptions::leavesByHost(const Placement &placement) const {
  const Shape &shape = placement.shape;
  return !placement.key.branch && shape.resume && reached[shape.blockOf(*shape.resume)];
}

Outcomes Exceptions::outcomes(const Placement &placement) const {
  const Shape &shape = placement.shape;
  Outcomes outcomes;
  for (const Instruction *instruction : shape.instructions) {
    const auto *call = dyn_cast<CallBase>(instruction);
    if (!call || !reached[shape.blockOf(*call)])
      continue;
    const Marker marker = markerOf(*call);
    if (marker == Marker::Escapes || (marker == Marker::Threw && !mayBeTrue(placement, *call)))
      outcomes.tests[shape.slot(*call)] = mayBeTrue(placement, *call);
    if ((isFailure(*call) || throwsItself(*call)) && ownerOf(placement, *call) &&
        !colorAfter(*call))
      outcomes.stops.insert(shape.slot(*call));
  }
  return outcomes;
}

} // namespace cleave
