#include "check/Enclosed.h"

#include "colors/Failures.h"
#include "colors/HostFunctions.h"
#include "colors/Markers.h"
#include "colors/Operation.h"
#include "support/Origins.h"

namespace cleave {
namespace {

/// Under a secret branch it would no longer order the host's memory.
bool ordersOtherThreads(const Instruction &instruction, const Operation &operation) {
  if (const auto *fence = dyn_cast<FenceInst>(&instruction))
    return fence->getSyncScopeID() != SyncScope::SingleThread;
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return isStrongerThanMonotonic(load->getOrdering());
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return isStrongerThanMonotonic(store->getOrdering());
  return ordersThreads(instruction, operation);
}

bool needsOthers(const Instruction &instruction, const Colors &colors) {
  if (isFailure(instruction) || markerOf(instruction) == Marker::Own)
    return false;
  const Operation operation = describe(instruction);
  const auto isElsewhere = [&](const Operand &operand) {
    const auto *constant = dyn_cast<Constant>(operand.value);
    return constant && any_of(globalsIn(*constant), [&](const GlobalValue *global) {
             return isa<GlobalVariable>(global) &&
                    (colors.isHost(*cast<GlobalVariable>(global)) || colors.of(*global));
           });
  };
  return is_contained({Kind::External, Kind::Classify, Kind::Declassify, Kind::CopyIn,
                       Kind::CopyOut, Kind::Field, Kind::Mirror, Kind::Place},
                      operation.kind) ||
         (operation.kind == Kind::Call &&
          isa<Instruction>(cast<CallBase>(instruction).getCalledOperand())) ||
         operation.has(LibraryFunction::OnlyInside) || ordersOtherThreads(instruction, operation) ||
         any_of(operation.operands, isElsewhere);
}

} // namespace

DenseSet<const Function *> findEnclosed(const Module &module, const Colors &colors) {
  DenseSet<const Function *> enclosed;
  if (all_of(module, isC))
    return enclosed;
  SetVector<const Function *> open;
  for (const Function &function : module)
    if (!isFailure(function) && any_of(instructions(function), [&](const Instruction &each) {
          return needsOthers(each, colors);
        }))
      open.insert(&function);
  for (size_t next = 0; next < open.size(); ++next)
    for (const User *user : open[next]->users())
      if (const auto *call = dyn_cast<CallBase>(user);
          call && !isFailure(*call->getFunction()) && !drawsHashKeys(*call))
        open.insert(call->getFunction());
  for (const Function &function : module)
    if (!isUsers(function) && !open.contains(&function))
      enclosed.insert(&function);
  return enclosed;
}

} // namespace cleave
