//   call @push_back(%v, %i)   =>   memcpy(%copy, %i); call @push_back(%v, %copy)
//
// A local that is only ever lent to be read can then be a value. In memory it would have to be the
// host's or one enclave's, and a loop that it counts would follow it there.
#include "colors/Lending.h"

namespace cleave {
namespace {

constexpr uint64_t largestCopy = 32;
constexpr StringLiteral onlyReadTag = "cleave-only-read";

bool isLentToRead(const Use &address) {
  const auto *call = dyn_cast<CallBase>(address.getUser());
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && call->isArgOperand(&address) &&
         callee->getAttributes().hasParamAttr(address.getOperandNo(), onlyReadTag);
}

bool isOnlyRead(const Value &address) {
  return all_of(address.uses(), [](const Use &use) {
    const auto *load = dyn_cast<LoadInst>(use.getUser());
    return (load && load->isSimple()) || isLentToRead(use) ||
           (isa<MemTransferInst>(use.getUser()) && use.getOperandNo() == 1) ||
           (isa<GetElementPtrInst>(use.getUser()) && isOnlyRead(*use.getUser()));
  });
}

/// Whether nothing but its loans keeps the memory from becoming values.
bool isOtherwisePlain(const Value &address, bool isWhole) {
  return all_of(address.uses(), [&](const Use &use) {
    const User *user = use.getUser();
    const auto *step = dyn_cast<GetElementPtrInst>(user);
    return isa<LoadInst, MemIntrinsic>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1) ||
           (isWhole && isLentToRead(use)) ||
           (step && step->hasAllConstantIndices() && isOtherwisePlain(*step, false));
  });
}

} // namespace

void markOnlyRead(Function &function) {
  for (Argument &parameter : function.args())
    if (parameter.getType()->isPointerTy() && !function.isInterposable() && isOnlyRead(parameter))
      parameter.addAttr(Attribute::get(function.getContext(), onlyReadTag));
}

bool lendCopies(Function &function) {
  SmallVector<Use *> loans;
  for (Instruction &instruction : function.front())
    if (auto *local = dyn_cast<AllocaInst>(&instruction);
        local && local->isStaticAlloca() &&
        *local->getAllocationSize(function.getDataLayout()) <= largestCopy &&
        isOtherwisePlain(*local, true))
      for (Use &use : local->uses())
        if (isLentToRead(use))
          loans.push_back(&use);
  for (Use *loan : loans) {
    auto *local = cast<AllocaInst>(loan->get());
    auto *copy = cast<AllocaInst>(local->clone());
    copy->insertAfter(local->getIterator());
    IRBuilder<>(cast<Instruction>(loan->getUser()))
        .CreateMemCpy(copy, copy->getAlign(), local, local->getAlign(),
                      local->getAllocationSize(function.getDataLayout())->getFixedValue());
    loan->set(copy);
  }
  return !loans.empty();
}

} // namespace cleave
