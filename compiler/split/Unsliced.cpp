#include "split/Unsliced.h"

#include "colors/Library.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Operation.h"
#include "colors/OwnCopies.h"
#include "split/Channel.h"
#include "split/RustStd.h"

#include <llvm/IR/InlineAsm.h>

namespace cleave {
namespace {

constexpr unsigned systemCallOperands = 6;

bool maySpin(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  const auto mentions = [&](StringRef word) { return assembly->getAsmString().contains(word); };
  return (instruction.isAtomic() && instruction.mayReadFromMemory()) ||
         (load && load->isVolatile()) ||
         (assembly && any_of(split("pause lock xchg", ' '), mentions));
}

bool calls(const Instruction &instruction, StringRef name) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
  return callee && callee->isDeclaration() && callee->getName() == name;
}

/// `syscall(SYS_getrandom, ...)` becomes what musl's own `getrandom` does.
void nameSystemCall(CallInst &call, IRBuilder<> &builder) {
  const auto *number = call.arg_empty() ? nullptr : dyn_cast<ConstantInt>(call.getArgOperand(0));
  const auto isWord = [](const Use &operand) { return operand->getType()->isIntOrPtrTy(); };
  if (!number || !all_of(call.args(), isWord) || !call.getType()->isIntegerTy())
    return;
  Type *word = builder.getInt64Ty();
  SmallVector<Value *> operands;
  for (Value *operand : drop_begin(call.args()))
    operands.push_back(operand->getType()->isPointerTy()
                           ? builder.CreatePtrToInt(operand, word)
                           : builder.CreateSExtOrTrunc(operand, word));
  operands.resize(systemCallOperands, builder.getInt64(0));
  Value *result =
      callNamed(builder, "__cleave_syscall_" + Twine(number->getZExtValue()), word, operands);
  result = callNamed(builder, "__syscall_ret", word, result);
  call.replaceAllUsesWith(builder.CreateSExtOrTrunc(result, call.getType()));
  call.eraseFromParent();
}

bool isBeyondPure(const GlobalValue &symbol) {
  const StringRef name = symbol.getName();
  if (const auto *variable = dyn_cast<GlobalVariable>(&symbol);
      variable && (isStandardConstant(*variable) || hasOwnCopies(*variable)))
    return false;
  if (!symbol.isDeclaration() || symbol.hasExternalWeakLinkage() || name.starts_with("llvm.") ||
      name.starts_with("cleave_enclave_") ||
      is_contained({"__errno_location", "abort", "__assert_fail"}, name))
    return false;
  const auto *function = dyn_cast<Function>(&symbol);

  const LibraryFunction *pure = function ? libraryFunction(*function) : nullptr;
  return !pure || pure->has(LibraryFunction::Locks) || pure->has(LibraryFunction::OfExceptions) ||
         pure->has(LibraryFunction::OnlyInside);
}

/// A slice is called NAME.COLOR, and a static local FUNCTION.NAME.
std::string nameInChain(const GlobalValue &symbol) {
  const StringRef name = symbol.getName();
  if (name.starts_with("cleave_enclave_") || name.starts_with("llvm.") || !json::isUTF8(name))
    return "";
  return (isa<Function>(symbol) ? name.split('.').first : name).str();
}

} // namespace

void adaptUnsliced(Function &function, bool sharesEnclave) {
  IRBuilder<> builder(function.getContext());
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    builder.SetInsertPoint(instruction);
    if (sharesEnclave && maySpin(*instruction) && !function.hasFnAttribute(Attribute::Naked)) {
      callNamed(builder, "cleave_enclave_maybe_yield", builder.getVoidTy(), {});
    } else if (describe(*instruction).kind == Kind::Random) {
      callNamed(builder, "cleave_enclave_random", builder.getVoidTy(),
                {instruction->getOperand(0), instruction->getOperand(1)});
      instruction->eraseFromParent();
    }
  }
  nameSystemCalls(function);
}

void nameSystemCalls(Function &function) {
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    if (IRBuilder<> builder(instruction); calls(*instruction, "syscall"))
      nameSystemCall(cast<CallInst>(*instruction), builder);
}

void redirectCpuid(Module &enclave) {
  // It calls `cleave_cpuid`, stepping over the red zone. The two `lea`s are given as bytes, since
  // the macro is read in either syntax.
  enclave.setModuleInlineAsm(".macro cpuid\n .byte 0x48, 0x8d, 0x64, 0x24, 0x80\n"
                             " call cleave_cpuid\n"
                             " .byte 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0\n.endm\n" +
                             enclave.getModuleInlineAsm());
}

void makeWhole(Module &module, ArrayRef<GlobalValue *> exported) {
  adaptRustStd(module);
  for (Function &function : module)
    adaptUnsliced(function, true);
  lowerMarkersPlainly(module);
  const DenseSet<GlobalValue *> isExported(from_range, exported);
  const StringRef assembly = module.getModuleInlineAsm();
  for (GlobalObject &object : module.global_objects())
    if (!object.isDeclarationForLinker() && !object.hasAppendingLinkage() &&
        !object.hasLocalLinkage() && !isExported.contains(&object) && object.getName() != "main" &&
        !assembly.contains(object.getName())) {
      object.setComdat(nullptr);
      object.setLinkage(Function::InternalLinkage);
    }
  removeUnused(module);
  redirectCpuid(module);
}

void describeNeeds(const Module &enclave, json::Object &plan) {
  MapVector<const GlobalValue *, const GlobalValue *> reachedFrom;
  const auto follow = [&](const GlobalValue *root) {
    size_t next = reachedFrom.size();
    for (reachedFrom.insert({root, nullptr}); next < reachedFrom.size(); ++next) {
      const GlobalValue *user = (reachedFrom.begin() + static_cast<ptrdiff_t>(next))->first;
      for (const GlobalValue *used : mentionedBy(*user))
        reachedFrom.insert({used, user});
    }
  };
  if (const Function *main = enclave.getFunction("main"))
    follow(main);
  for (const GlobalValue &symbol : enclave.global_values())
    if (!symbol.hasLocalLinkage() && !symbol.isDeclaration())
      follow(&symbol);

  json::Object uses;
  bool hasThreadLocals = false;
  for (const auto &[symbol, user] : reachedFrom) {
    hasThreadLocals |= symbol->isThreadLocal();
    if (!isBeyondPure(*symbol) || !json::isUTF8(symbol->getName()))
      continue;
    json::Array chain;
    for (const GlobalValue *link = user; link; link = reachedFrom.lookup(link))
      if (std::string name = nameInChain(*link); !name.empty())
        chain.insert(chain.begin(), std::move(name));
    uses[GlobalValue::dropLLVMManglingEscape(symbol->getName()).str()] = std::move(chain);
  }
  plan["has_threads"] = hasThreadLocals || !uses.empty();
  plan["uses"] = std::move(uses);
}

} // namespace cleave
