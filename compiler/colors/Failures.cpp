#include "colors/Failures.h"

#include "colors/Colors.h"
#include "colors/Library.h"
#include "support/Origins.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace cleave {
namespace {

constexpr StringLiteral tag = "cleave-fails";

bool isKnownFailure(const Function &function) {
  static const Regex ofCxx("^(_ZSt[0-9]+__throw_(bad_alloc|bad_array_new_length|length_error|"
                           "logic_error|system_error)|_ZSt9terminatev|_ZSt21__glibcxx_assert_fail|"
                           "__clang_call_terminate$|__cxa_(throw_bad_array_new_length|"
                           "pure_virtual|deleted_virtual|call_unexpected)$)");
  static const Regex ofRust("^(core|std)::(panicking::|panic::|rt::|process::abort)|"
                            "^alloc::alloc::handle_alloc_error");
  if (languageOf(function) != Language::Rust)
    return ofCxx.match(function.getName());
  return function.doesNotReturn() && ofRust.match(demangledName(function.getName()));
}

/// Whether each of its ends is a failure. A function of the user's must also do nothing else.
bool onlyFails(const Function &function) {
  if (languageOf(function) != Language::Rust || !function.doesNotReturn())
    return false;
  bool fails = false;
  for (const Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || isa<IntrinsicInst>(call))
      continue;
    if (isFailure(*call))
      fails = true;
    else if (call->doesNotReturn() || isUsers(function))
      return false;
  }
  return fails;
}

void markAsFailure(Function &function) {
  function.addFnAttr(tag);
  function.removeFnAttr(Attribute::AlwaysInline);
}

Function &newFailure(Module &module, ArrayRef<Value *> inputs) {
  const auto types = map_to_vector(inputs, [](const Value *each) { return each->getType(); });
  Function &failure =
      *Function::Create(FunctionType::get(Type::getVoidTy(module.getContext()), types, false),
                        Function::InternalLinkage, "cleave.panic", module);
  failure.setDoesNotReturn();
  failure.addFnAttr(Attribute::Cold);
  failure.setUWTableKind(UWTableKind::Default);
  setLanguage(failure, Language::Rust);
  markAsFailure(failure);
  return failure;
}

CallInst *callLike(IRBuilder<> &builder, const CallBase &original, ArrayRef<Value *> arguments) {
  CallInst *call = builder.CreateCall(original.getCalledFunction(), arguments);
  call->setCallingConv(original.getCallingConv());
  call->setAttributes(original.getAttributes());
  return call;
}

/// Rust's runtime prints a fatal error and then aborts, in line. This makes one failure of the two.
void joinFatalErrors(Function &printer) {
  for (const WeakVH &user : SmallVector<WeakVH>(printer.users())) {
    auto *print = dyn_cast_if_present<CallBase>(user);
    if (!print || print->getCalledFunction() != &printer ||
        any_of(depth_first(print->getParent()),
               [](const BasicBlock *block) { return isa<ReturnInst>(block->getTerminator()); }) ||
        !any_of(depth_first(print->getParent()), [](const BasicBlock *block) {
          return any_of(*block, [](const Instruction &each) {
            return isa<CallBase>(each) &&
                   demangledName(cast<CallBase>(each).getCalledOperand()->getName()) ==
                       "std::process::abort";
          });
        }))
      continue;
    const SmallVector<Value *> inputs(print->args());
    Function &fatal = newFailure(*printer.getParent(), inputs);
    IRBuilder<> inside(BasicBlock::Create(printer.getContext(), "", &fatal));
    callLike(inside, *print, SmallVector<Value *>(make_pointer_range(fatal.args())));
    callNamed(inside, "abort", inside.getVoidTy(), {});
    inside.CreateUnreachable();
    IRBuilder<>(print).CreateCall(&fatal, inputs)->setDoesNotThrow();
    changeToUnreachable(print);
  }
}

/// The instructions since the last call, which can only have prepared this one.
SetVector<Instruction *> preparationsOf(CallBase &failure) {
  const auto namesVariable = [](const Value *operand) {
    const auto *constant = dyn_cast<Constant>(operand);
    return constant && any_of(globalsIn(*constant), [](const GlobalValue *global) {
             return isa<GlobalVariable>(global) && !cast<GlobalVariable>(global)->isConstant();
           });
  };
  SmallVector<Instruction *> steps;
  for (Instruction *step = failure.getPrevNode(); step; step = step->getPrevNode()) {
    if (isa<PHINode, LandingPadInst, AllocaInst>(step) || step->isAtomic() ||
        (isa<CallBase>(step) && !isa<MemIntrinsic>(step)) ||
        any_of(step->operand_values(), namesVariable) || any_of(step->users(), [&](User *user) {
          return user != &failure && !is_contained(steps, user);
        }))
      break;
    steps.push_back(step);
  }
  return SetVector<Instruction *>(from_range, reverse(steps));
}

void outlineMessage(CallBase &failure) {
  SetVector<Instruction *> moved = preparationsOf(failure);
  if (moved.empty())
    return;
  moved.insert(&failure);
  SetVector<Value *> inputs;
  SetVector<Instruction *> locals;
  for (Instruction *step : moved)
    for (Value *operand : step->operand_values()) {
      auto *source = dyn_cast<Instruction>(operand);
      if (isa<AllocaInst>(operand) && all_of(operand->users(), [&](User *user) {
            return moved.contains(cast<Instruction>(user));
          }))
        locals.insert(source);
      else if (isa<Argument>(operand) || (source && !moved.contains(source)))
        inputs.insert(operand);
    }
  for (Value *operand : failure.args())
    if (isa<Constant>(operand) && operand->getType()->isPointerTy())
      inputs.insert(operand);

  LLVMContext &context = failure.getContext();
  Function *outlined = &newFailure(*failure.getModule(), inputs.getArrayRef());

  ValueToValueMapTy copies;
  for (const auto &[input, parameter] : zip(inputs, outlined->args()))
    if (!isa<Constant>(input))
      copies[input] = &parameter;
  IRBuilder<> inside(BasicBlock::Create(context, "", outlined));
  for (Instruction *step : concat<Instruction *const>(locals, moved)) {
    Instruction *copy = step == &failure
                            ? callLike(inside, failure, SmallVector<Value *>(failure.args()))
                            : inside.Insert(step->clone());
    copy->dropUnknownNonDebugMetadata();
    copy->setDebugLoc({});
    RemapInstruction(copy, copies, RF_NoModuleLevelChanges);
    copies[step] = copy;
  }
  inside.CreateUnreachable();

  IRBuilder<> outside(&failure);
  if (auto *invoke = dyn_cast<InvokeInst>(&failure))
    outside.CreateInvoke(outlined, invoke->getNormalDest(), invoke->getUnwindDest(),
                         inputs.getArrayRef());
  else
    outside.CreateCall(outlined, inputs.getArrayRef());
  for (Instruction *step : concat<Instruction *const>(reverse(moved), locals))
    step->eraseFromParent();
}

} // namespace

void findFailures(Module &module) {
  for (Function &function : module)
    if (isKnownFailure(function))
      markAsFailure(function);
    else if (const std::string name = demangledName(function.getName());
             name.starts_with("<std::sys::stdio::") &&
             (name.ends_with("::write_fmt") || name.ends_with("::write_all")))
      joinFatalErrors(function);
  for (bool changed = true; std::exchange(changed, false);)
    for (Function &function : module)
      if (!isFailure(function) && onlyFails(function)) {
        markAsFailure(function);
        changed = true;
      }
}

bool isFailure(const Function &function) { return function.hasFnAttribute(tag); }

bool isFailure(const Instruction &call) {
  const Function *callee = isa<CallBase>(call) ? cast<CallBase>(call).getCalledFunction() : nullptr;
  return callee && isFailure(*callee);
}

void outlineMessages(Function &function) {
  if (languageOf(function) != Language::Rust || isFailure(function))
    return;
  SmallVector<CallBase *> failures;
  for (Instruction &instruction : instructions(function))
    if (isFailure(instruction) && instruction.use_empty())
      failures.push_back(cast<CallBase>(&instruction));
  for (CallBase *failure : failures)
    outlineMessage(*failure);
}

} // namespace cleave
