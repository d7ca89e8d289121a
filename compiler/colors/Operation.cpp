#include "colors/Operation.h"

#include "colors/Failures.h"
#include "colors/HostFunctions.h"
#include "colors/Libraries.h"
#include "colors/Markers.h"
#include "colors/OwnCopies.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace cleave {
namespace {

/// `letters` are as in `LibraryFunction::operands`.
Operation spelled(Kind kind, const Instruction &instruction, StringRef letters = "v") {
  Operation operation{kind};
  const auto *call = dyn_cast<CallBase>(&instruction);
  for (const Use &use : call ? call->args() : instruction.operands()) {
    auto access = Access(letters[std::min<size_t>(use.getOperandNo(), letters.size() - 1)]);
    if (!use->getType()->isPtrOrPtrVectorTy() && access != Access::Length)
      access = Access::Value;
    if (!isa<BasicBlock, MetadataAsValue>(use))
      operation.operands.push_back({use, access});
  }
  return operation;
}

Operation synchronizing(Operation operation, bool synchronizes = true) {
  operation.synchronizes = synchronizes;
  return operation;
}

Operation fromLibrary(const CallBase &call, const LibraryFunction &function) {
  Operation operation = spelled(Kind::Memory, call, function.operands);
  operation.library = &function;
  operation.synchronizes = operation.operand(Access::Callback) ||
                           function.has(LibraryFunction::Locks) ||
                           function.has(LibraryFunction::OfExceptions) ||
                           function.has(LibraryFunction::OnlyInside) || call.hasFnAttr(freesTwins);
  return operation;
}

/// The callee is an operand, so the call has its color.
Operation intoColoredLibrary(const CallBase &call) {
  static constexpr LibraryFunction any{"w", LibraryFunction::Colored | LibraryFunction::SetsErrno};
  Operation operation = synchronizing(fromLibrary(call, any));
  operation.operands.push_back({call.getCalledOperand(), Access::Value});
  return operation;
}

Operation describeIntrinsic(const IntrinsicInst &call) {
  static constexpr LibraryFunction copy{"wbnv", LibraryFunction::Copies};
  if (isa<MemTransferInst>(call))
    return fromLibrary(call, copy);
  switch (call.getIntrinsicID()) {
  case Intrinsic::vastart:
    return spelled(Kind::StartVarargs, call, "w");
  case Intrinsic::vacopy:
    return spelled(Kind::Memory, call, "wr");
  case Intrinsic::vaend:
    return spelled(Kind::Memory, call, "w");
  case Intrinsic::prefetch:
    return spelled(Kind::Memory, call, "r");
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
    return spelled(Kind::StackMark, call);
  case Intrinsic::x86_sse2_pause:
  case Intrinsic::x86_xgetbv:
    return synchronizing(spelled(Kind::Memory, call));
  case Intrinsic::returnaddress:
  case Intrinsic::frameaddress:
  case Intrinsic::thread_pointer:
    return spelled(Kind::External, call);
  default:
    break;
  }
  if (call.doesNotAccessMemory())
    return spelled(Kind::Compute, call);
  if (call.onlyAccessesArgMemory() || call.onlyReadsMemory())
    return spelled(Kind::Memory, call, call.onlyReadsMemory() ? "r" : "w");
  return synchronizing(spelled(Kind::External, call));
}

/// Empty assembly on scalars is only a barrier to the optimiser, as constant-time code uses.
Operation describeAssembly(const CallBase &call, const InlineAsm &assembly) {
  const Operation operation = spelled(Kind::Memory, call, "w");
  if (StringRef(assembly.getAsmString()).trim().empty() && !operation.writes() &&
      !call.getType()->isVoidTy())
    return spelled(Kind::Compute, call);
  return synchronizing(operation);
}

Operation describeCall(const CallBase &call) {
  switch (markerOf(call)) {
  case Marker::Classify:
    return spelled(Kind::Classify, call);
  case Marker::Declassify:
  case Marker::LockStatus:
    return spelled(Kind::Declassify, call);
  case Marker::Field:
    return spelled(Kind::Field, call);
  case Marker::Mirror:
    return spelled(Kind::Mirror, call);
  case Marker::Retire:
    return synchronizing(spelled(Kind::Memory, call, "wv"));
  case Marker::CopyIn:
    return spelled(Kind::CopyIn, call, "wvbn");
  case Marker::CopyOut:
    return spelled(Kind::CopyOut, call, "wbn");
  case Marker::Random:
    return spelled(Kind::Random, call, "wn");
  case Marker::Place:
    return spelled(Kind::Place, call);
  case Marker::Own:
    return {Kind::Local};
  case Marker::Never:
  case Marker::Escapes:
    return spelled(Kind::Compute, call);
  case Marker::Threw:
    return {Kind::Threw};
  case Marker::Landed:
    return synchronizing({Kind::Memory});
  case Marker::Resume:
    return spelled(Kind::Resume, call);
  case Marker::None:
    break;
  }
  if (drawsHashKeys(call))
    return synchronizing({Kind::Memory});
  if (isFailure(call))
    return synchronizing(spelled(Kind::External, call));
  if (isAbort(call))
    return synchronizing(spelled(Kind::Abort, call));
  if (isErrnoAddress(call) || readsFeatures(call))
    return spelled(Kind::Compute, call);
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
    return describeIntrinsic(*intrinsic);
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return describeAssembly(call, *assembly);
  if (const auto *named = dyn_cast<Function>(call.getCalledOperand()); named && isLibrary(*named))
    return intoColoredLibrary(call);
  const Function *callee = call.getCalledFunction();
  if (const LibraryFunction *library = libraryFunction(call))
    return fromLibrary(call, *library);
  if (callee ? !callee->isDeclaration() && !isHostFunction(*callee)
             : !isa<Constant>(call.getCalledOperand()))
    return spelled(Kind::Call, call);
  return synchronizing(spelled(Kind::External, call));
}

} // namespace

const Value *Operation::operand(Access access) const {
  const auto *found = find_if(operands, [&](const Operand &each) { return each.access == access; });
  return found == operands.end() ? nullptr : found->value;
}

Operation describe(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return describeCall(*call);
  const bool isOrdered = instruction.isAtomic() || instruction.isVolatile();
  switch (instruction.getOpcode()) {
  case Instruction::Alloca:
    return spelled(Kind::Local, instruction);
  case Instruction::Load:
    if (isErrnoAddress(*instruction.getOperand(0)))
      return spelled(Kind::ReadErrno, instruction);
    return synchronizing(spelled(Kind::Memory, instruction, "r"), isOrdered);
  case Instruction::Store:
    if (isErrnoAddress(*instruction.getOperand(1)))
      return spelled(Kind::WriteErrno, instruction);
    return synchronizing(spelled(Kind::Memory, instruction, "vw"), isOrdered);
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return synchronizing(spelled(Kind::Memory, instruction, "wv"));
  case Instruction::VAArg:
    return spelled(Kind::Memory, instruction, "w");
  case Instruction::Fence:
    return synchronizing(spelled(Kind::Memory, instruction));
  case Instruction::Ret:
    return spelled(Kind::Return, instruction);
  default:
    break;
  }
  if (!instruction.isTerminator())
    return spelled(Kind::Compute, instruction);
  if (instruction.getNumSuccessors() < 2)
    return {Kind::Jump};
  const auto *branch = dyn_cast<BranchInst>(&instruction);
  const Value *condition = branch ? branch->getCondition() : instruction.getOperand(0);
  return {Kind::Branch, {{condition, Access::Value}}};
}

bool ordersThreads(const Instruction &instruction, const Operation &operation) {
  return instruction.isAtomic() || operation.has(LibraryFunction::Locks);
}

bool holdsPointer(const Type &type) {
  return type.isPointerTy() ||
         any_of(type.subtypes(), [](const Type *part) { return holdsPointer(*part); });
}

} // namespace cleave
