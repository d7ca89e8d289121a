#include "colors/Normalize.h"

#include "colors/Colors.h"
#include "colors/Failures.h"
#include "colors/HostFunctions.h"
#include "colors/Markers.h"
#include "colors/Operation.h"
#include "colors/OwnCopies.h"
#include "colors/Passes.h"
#include "colors/Statics.h"
#include "colors/Unwinding.h"
#include "fields/Fields.h"
#include "support/Origins.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace cleave {
namespace {

auto definitions(Module &module) {
  return make_filter_range(
      module, [](const Function &each) { return !each.isDeclaration() && !isLibrary(each); });
}

constexpr StringLiteral thunkPrefix = "cleave.thunk.";

std::string thunkName(const Function &declaration) {
  return (thunkPrefix + declaration.getName()).str();
}

void addThunks(Module &module) {
  for (Function &declaration : module) {
    if ((!libraryFunction(declaration) && !isLibrary(declaration)) || declaration.isVarArg() ||
        !declaration.hasAddressTaken())
      continue;
    Function *thunk = Function::Create(declaration.getFunctionType(), Function::InternalLinkage,
                                       thunkName(declaration), module);
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", thunk));
    const SmallVector<Value *> arguments(make_pointer_range(thunk->args()));
    CallInst *result = builder.CreateCall(&declaration, arguments);
    thunk->setAttributes(declaration.getAttributes().removeFnAttributes(module.getContext()));
    result->setAttributes(thunk->getAttributes());
    builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
    // The host starts a library's constructors through their thunks.
    for (User *item : make_early_inc_range(declaration.users()))
      if (isa<ConstantStruct>(item) && item->hasOneUser() &&
          any_of(item->user_back()->users(),
                 [](const User *list) { return list->getName().starts_with("llvm.global_"); }))
        cast<Constant>(item)->handleOperandChange(&declaration, thunk);
  }
}

/// A call without a prototype has a type of its own, even where its arguments are right.
void adoptPrototype(CallBase &call) {
  const auto *callee = dyn_cast<Function>(call.getCalledOperand());
  if (callee && !callee->isVarArg() && callee->getReturnType() == call.getType() &&
      equal(callee->getFunctionType()->params(),
            map_range(call.args(), [](const Use &argument) { return argument->getType(); })))
    call.mutateFunctionType(callee->getFunctionType());
}

/// Rust does not say so of the C functions that it calls.
void promiseNotToThrow(Function &function) {
  if (const LibraryFunction *pure = libraryFunction(function);
      pure && !pure->operands.contains(char(Access::Callback)) &&
      !function.getName().starts_with("_"))
    function.setDoesNotThrow();
}

/// C++ and Rust have aliases in their tables of functions too.
void resolveAliases(Module &module) {
  for (GlobalAlias &alias : module.aliases()) {
    const auto *function = dyn_cast<Function>(alias.getAliasee());
    if (alias.isInterposable())
      continue;
    if (function && !isC(*function))
      alias.replaceAllUsesWith(alias.getAliasee());
    else
      alias.replaceUsesWithIf(alias.getAliasee(),
                              [](Use &use) { return isa<Instruction>(use.getUser()); });
  }
}

/// A local keeps its color even where a jump passes over its declaration.
void annotateAtEntry(Function &function) {
  for (BasicBlock &block : drop_begin(function))
    for (Instruction &instruction : make_early_inc_range(block))
      if (!annotatedColor(instruction).empty())
        if (auto *local = dyn_cast<AllocaInst>(instruction.getOperand(0)))
          instruction.moveAfter(local);
}

bool isOnlyRead(const Value &address, const Instruction &except) {
  return all_of(address.uses(), [&](const Use &use) {
    const auto *user = cast<Instruction>(use.getUser());
    if (user == &except || isa<LoadInst>(user))
      return true;
    if (isa<GetElementPtrInst>(user))
      return isOnlyRead(*user, except);
    const Operation operation = describe(*user);
    return operation.library &&
           (use.getOperandNo() != 0 || !operation.has(LibraryFunction::PointsIntoFirst)) &&
           !operation.operand(Access::Callback) &&
           readsThrough(operation.operands[use.getOperandNo()].access);
  });
}

/// What `fill` leaves in an object of that type, if constants decide it.
Constant *contentsAfter(const MemIntrinsic &fill, Type *type) {
  if (const auto *set = dyn_cast<MemSetInst>(&fill)) {
    const auto *byte = dyn_cast<Constant>(set->getValue());
    return byte && byte->isNullValue() ? Constant::getNullValue(type) : nullptr;
  }
  auto *source = dyn_cast<Constant>(cast<MemTransferInst>(fill).getRawSource());
  auto *global = source ? dyn_cast<GlobalVariable>(getUnderlyingObject(source)) : nullptr;
  if (!global || !global->isConstant() || !global->hasPrivateLinkage())
    return nullptr;
  if (source == global)
    return global->getInitializer();
  return ConstantFoldLoadFromConstPtr(source, type, fill.getDataLayout());
}

/// A local that is initialised from constants and never changed is a constant.
void useConstantInPlace(MemIntrinsic &fill) {
  constexpr uint64_t largestConstant = 1 << 16;
  auto *local = dyn_cast<AllocaInst>(fill.getRawDest());
  const auto *length = dyn_cast<ConstantInt>(fill.getLength());
  if (!local || !length || fill.isVolatile() ||
      (isa<MemSetInst>(fill) && length->getZExtValue() > largestConstant) ||
      local->getAllocationSize(fill.getDataLayout()) !=
          TypeSize::getFixed(length->getZExtValue()) ||
      !isOnlyRead(*local, fill))
    return;
  Constant *contents = contentsAfter(fill, local->getAllocatedType());
  if (!contents)
    return;
  auto *constant = new GlobalVariable(*fill.getModule(), contents->getType(), true,
                                      Function::PrivateLinkage, contents, "cleave.constant");
  constant->setAlignment(local->getAlign());
  fill.eraseFromParent();
  local->replaceAllUsesWith(constant);
  local->eraseFromParent();
}

bool isSameAddress(const Value *left, const Value *right) {
  if (left == right)
    return true;
  const auto *first = dyn_cast<Instruction>(left);
  const auto *second = dyn_cast<Instruction>(right);
  if (const auto *field = dyn_cast<IntrinsicInst>(left);
      field && field->getIntrinsicID() == Intrinsic::ptr_annotation)
    return isa<IntrinsicInst>(right) && first->getOperand(1) == second->getOperand(1) &&
           isSameAddress(first->getOperand(0), second->getOperand(0));
  const bool isNamedPointer =
      isa<LoadInst>(left) && isa<AllocaInst, GlobalVariable>(first->getOperand(0));
  return second && (isa<GetElementPtrInst, CastInst>(left) || isNamedPointer) &&
         first->isSameOperationAs(second) &&
         equal(first->operand_values(), second->operand_values(), isSameAddress);
}

bool areDistinctPointerSlots(const Value *left, const Value *right, const DataLayout &layout) {
  int64_t leftOffset = 0;
  int64_t rightOffset = 0;
  left = GetPointerBaseWithConstantOffset(left, leftOffset, layout);
  right = GetPointerBaseWithConstantOffset(right, rightOffset, layout);
  if (isSameAddress(left, right))
    return std::abs(leftOffset - rightOffset) >= layout.getPointerSize();
  return isIdentifiedObject(left) && isIdentifiedObject(right);
}

/// The result of a call that was stored, just before, where `load` reads.
Value *justStored(LoadInst &load) {
  using namespace PatternMatch;
  constexpr unsigned reach = 64;
  const DataLayout &layout = load.getDataLayout();
  Instruction *earlier = &load;
  for (unsigned step = 0; step < reach; ++step) {
    BasicBlock *before = earlier->getParent()->getSinglePredecessor();
    if (!earlier->getPrevNode() && !before)
      break;
    earlier = earlier->getPrevNode() ? earlier->getPrevNode() : before->getTerminator();
    auto *store = dyn_cast<StoreInst>(earlier);
    if (store && isSameAddress(store->getPointerOperand(), load.getPointerOperand())) {
      Value *stored = store->getValueOperand();
      return isa<CallInst>(stored) && stored->getType() == load.getType() ? stored : nullptr;
    }
    const bool isHarmless = store ? layout.getTypeStoreSize(store->getValueOperand()->getType()) <=
                                            layout.getPointerSize() &&
                                        areDistinctPointerSlots(store->getPointerOperand(),
                                                                load.getPointerOperand(), layout)
                                  : !earlier->mayWriteToMemory() || isMark(*earlier) ||
                                        match(earlier, m_Intrinsic<Intrinsic::ptr_annotation>()) ||
                                        describe(*earlier).has(LibraryFunction::Allocates);
    if (!isHarmless)
      break;
  }
  return nullptr;
}

/// Makes `p = malloc(n); if (!p)` test the allocation itself, also where `p` is in memory.
void testAllocationDirectly(ICmpInst &test) {
  if (!test.isEquality())
    return;
  for (const unsigned side : {0U, 1U}) {
    auto *load = dyn_cast<LoadInst>(test.getOperand(side));
    if (!load || !load->isSimple() || !isa<ConstantPointerNull>(test.getOperand(1 - side)))
      continue;
    if (Value *stored = justStored(*load))
      test.setOperand(side, stored);
  }
}

void foldConstantLoad(LoadInst &load) {
  auto *address = dyn_cast<Constant>(load.getPointerOperand());
  if (!address || !load.isSimple() || !load.getType()->isPointerTy())
    return;
  if (Constant *value =
          ConstantFoldLoadFromConstPtr(address, load.getType(), load.getDataLayout())) {
    load.replaceAllUsesWith(value);
    load.eraseFromParent();
  }
}

void freeLockStatus(CallInst &call) {
  if (!call.use_empty() && describe(call).has(LibraryFunction::Locks))
    markLockStatus(call);
}

/// A child of `vfork` would use its parent's half of the channel.
void forkPlainly(CallInst &call) {
  if (const Function *callee = call.getCalledFunction();
      callee && callee->isDeclaration() && callee->getName() == "vfork") {
    call.setCalledFunction(call.getModule()->getOrInsertFunction("fork", call.getFunctionType()));
    call.removeFnAttr(Attribute::ReturnsTwice);
  }
}

template <typename Kind> void forEach(Function &function, void (*rewrite)(Kind &)) {
  SmallVector<Kind *> found;
  for (Instruction &instruction : instructions(function))
    if (auto *match = dyn_cast<Kind>(&instruction))
      found.push_back(match);
  for (Kind *match : found)
    rewrite(*match);
}

} // namespace

const Function *thunkFor(const Function &declaration) {
  return declaration.getParent()->getFunction(thunkName(declaration));
}

Function &addressOf(const Function &function) {
  StringRef name = function.getName();
  name.consume_front(thunkPrefix);
  return *function.getParent()->getFunction(name);
}

void removeUnused(Module &module) { Passes().run(module, "globaldce"); }

void removeHints(Function &function, bool keepsFacts) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (const auto *hint = dyn_cast<IntrinsicInst>(&instruction);
        isa_and_present<LifetimeIntrinsic, NoAliasScopeDeclInst>(hint) ||
        (isa<AssumeInst>(instruction) && !keepsFacts) ||
        (hint && hint->getIntrinsicID() == Intrinsic::invariant_start && hint->use_empty()))
      instruction.eraseFromParent();
}

void normalize(Module &module, Diagnostics &diagnostics) {
  resolveAliases(module);
  for (Function &function : definitions(module))
    forEach<CallBase>(function, adoptPrototype);
  if (!all_of(module, isC)) {
    for_each(module, promiseNotToThrow);
    findFailures(module);
    findRustMain(module);
    dropExitDestructors(module, diagnostics);
    findHostFunctions(module);
    inlineSmallFunctions(module);
    removeUnused(module);
    giveOwnCopies(module);
  }
  Passes().run(module, "always-inline");
  passStructsAsValues(module);
  addThunks(module);

  const Throwers throwers(module);
  for (Function &function : definitions(module)) {
    removeHints(function);
    outlineMessages(function);
    markPanicking(function);
    lowerUnwinding(function, throwers);
    annotateAtEntry(function);
    simplifyControlFlow(function);
  }
  Passes().run(module, "function(lower-expect,sroa<preserve-cfg>,lower-constant-intrinsics)");
  for (Function &function : definitions(module)) {
    forEach<MemIntrinsic>(function, useConstantInPlace);
    forEach<LoadInst>(function, foldConstantLoad);
    forEach<ICmpInst>(function, testAllocationDirectly);
    forEach<CallInst>(function, freeLockStatus);
    forEach<CallInst>(function, forkPlainly);
    isolateBranches(function);
  }
}

} // namespace cleave
