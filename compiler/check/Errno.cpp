#include "check/Errno.h"

#include "colors/Operation.h"

namespace cleave {
namespace {

/// Whether some path from the function's start reaches the instruction with `errno` as it was.
bool seesCallersErrno(const Instruction &reader) {
  const auto sets = [](const Instruction &instruction) {
    const Operation operation = describe(instruction);
    return operation.kind == Kind::WriteErrno || operation.kind == Kind::External ||
           operation.has(LibraryFunction::SetsErrno);
  };
  SetVector<const Instruction *> ends;
  ends.insert(&reader);
  for (size_t next = 0; next < ends.size(); ++next) {
    const BasicBlock &block = *ends[next]->getParent();
    if (any_of(make_range(block.begin(), ends[next]->getIterator()), sets))
      continue;
    if (block.isEntryBlock())
      return true;
    for (const BasicBlock *before : predecessors(&block))
      ends.insert(before->getTerminator());
  }
  return false;
}

} // namespace

DenseSet<const Function *> findErrnoReaders(const Module &module) {
  const Function *location = module.getFunction("__errno_location");
  if (!location)
    return {};
  SetVector<const Function *> readers;
  const auto add = [&](const Instruction &reader) {
    if (!readers.contains(reader.getFunction()) && seesCallersErrno(reader))
      readers.insert(reader.getFunction());
  };
  for (const User *address : location->users())
    if (isa<CallBase>(address))
      for (const User *user : address->users())
        if (const auto *load = dyn_cast<LoadInst>(user))
          add(*load);
  for (size_t next = 0; next < readers.size(); ++next)
    for (const User *user : readers[next]->users())
      if (const auto *call = dyn_cast<CallBase>(user))
        add(*call);
  return {from_range, readers};
}

} // namespace cleave
