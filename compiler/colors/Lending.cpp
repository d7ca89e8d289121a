//   call @push_back(%v, %i)   =>   memcpy(%copy, %i); call @push_back(%v, %copy)
//
// A local that is only ever lent to be read can then be a value. In memory it would have to be the
// host's or one enclave's, and a loop that it counts would follow it there.
#include "colors/Lending.h"
#include "colors/Failures.h"
#include "support/Origins.h"

namespace cleave {
namespace {

constexpr uint64_t largestCopy = 32;
constexpr StringLiteral onlyReadTag = "cleave-only-read";

bool isOnlyReadBy(const Function &function, unsigned parameter) {
  return function.getAttributes().hasParamAttr(parameter, onlyReadTag);
}

/// `println!` stores the address of a number, and beside it the function that will format that.
bool isLentToFormat(const Use &address) {
  const auto *store = dyn_cast<StoreInst>(address.getUser());
  if (!store || address.getOperandNo() != 0)
    return false;
  const Instruction *next = store->getNextNode();
  while (isa<GetElementPtrInst>(next))
    next = next->getNextNode();
  const auto *formatter = isa<StoreInst>(next) ? dyn_cast<Function>(next->getOperand(0)) : nullptr;
  return formatter && demangledName(formatter->getName()).ends_with(">::fmt") &&
         formatter->getSubprogram() &&
         formatter->getSubprogram()->getFilename().contains("core/src/fmt/") &&
         isOnlyReadBy(*formatter, 0) &&
         next->getOperand(1)->getPointerOffsetFrom(
             store->getPointerOperand(), store->getDataLayout()) == int64_t{sizeof(void *)};
}

bool isLentToRead(const Use &address) {
  const auto *call = dyn_cast<CallBase>(address.getUser());
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && call->isArgOperand(&address) &&
         (isOnlyReadBy(*callee, address.getOperandNo()) || isFailure(*callee));
}

bool isOnlyRead(const Value &address) {
  return all_of(address.uses(), [](const Use &use) {
    const auto *load = dyn_cast<LoadInst>(use.getUser());
    return (load && load->isSimple()) || isa<AssumeInst>(use.getUser()) || isLentToRead(use) ||
           (isa<MemTransferInst>(use.getUser()) && use.getOperandNo() == 1) ||
           (isa<GetElementPtrInst>(use.getUser()) && isOnlyRead(*use.getUser()));
  });
}

/// Whether nothing but its loans keeps the memory from becoming values.
bool isOtherwisePlain(const Value &address, bool isWhole) {
  return all_of(address.uses(), [&](const Use &use) {
    const User *user = use.getUser();
    const auto *step = dyn_cast<GetElementPtrInst>(user);
    return isa<LoadInst, MemIntrinsic, AssumeInst>(user) ||
           (isa<StoreInst>(user) && use.getOperandNo() == 1) ||
           (isWhole && (isLentToRead(use) || isLentToFormat(use))) ||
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
        if (isLentToRead(use) || isLentToFormat(use))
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
