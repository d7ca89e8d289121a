#include "split/RustStd.h"

#include "colors/Failures.h"
#include "support/Origins.h"

#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>

namespace cleave {
namespace {

constexpr uint64_t pageSize = 4096;

/// Only `std`'s own. A crate's may work for a long time first, as a loop that serves requests does.
bool isPartOfPanic(const Function &function, StringRef name) {
  static const Regex ofStd("^((core|alloc|std)::|cleave\\.panic)");
  return (isFailure(function) && ofStd.match(name)) || name == "__rustc::__rust_panic_cleanup";
}

IRBuilder<> newBody(Function &function) {
  function.dropAllReferences();
  return IRBuilder<>(BasicBlock::Create(function.getContext(), "", &function));
}

/// With no table either, a C++ exception ends the enclave here instead of skipping the drops.
void removeUnwinding(Function &function) {
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator()))
      changeToCall(invoke);
  removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
  function.setDoesNotThrow();
  function.removeFnAttr(Attribute::UWTable);
}

bool calls(const CallInst &call, StringRef name, uint64_t first) {
  if (call.getCalledOperand()->getName() != name || call.arg_empty())
    return false;
  const auto *given = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return given && given->equalsInt(first);
}

/// Each has a fallback, or is never made: the random bytes are always ready, and only a Rust `main`
/// has threads watch for the end of their stacks.
bool isOptional(const CallInst &call, StringRef caller) {
  const StringRef name = call.getCalledOperand()->getName();
  if (caller.contains("::stack_overflow::"))
    return is_contained({"mprotect", "pause", "sigaltstack"}, name);
  if (caller.contains("::random::"))
    return name == "poll";
  return is_contained({"copy_file_range", "sendfile64", "splice", "statx"}, name) ||
         calls(call, "syscall", SYS_copy_file_range) || calls(call, "syscall", SYS_statx);
}

void avoidSystemCalls(Function &function, StringRef name) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call)
      continue;
    IRBuilder<> builder(call);
    Value *result = nullptr;
    // The rest of `sysconf` asks the host.
    if (calls(*call, "sysconf", _SC_PAGESIZE))
      result = builder.getInt64(pageSize);
    else if (isOptional(*call, name))
      result = callNamed(builder, "__syscall_ret", builder.getInt64Ty(),
                         ConstantInt::getSigned(builder.getInt64Ty(), -ENOSYS));
    else
      continue;
    call->replaceAllUsesWith(builder.CreateSExtOrTrunc(result, call->getType()));
    call->eraseFromParent();
  }
}

} // namespace

void adaptRustStd(Module &module) {
  findFailures(module);
  for (Function &function : module) {
    if (function.isDeclaration() || languageOf(function) != Language::Rust)
      continue;
    const std::string demangled = demangledName(function.getName());
    const StringRef name = StringRef(demangled).ltrim('<');
    if (isPartOfPanic(function, demangled)) {
      IRBuilder<> builder = newBody(function);
      callNamed(builder, "abort", builder.getVoidTy(), {});
      builder.CreateUnreachable();
    } else if (name.starts_with("std::sys::args::") && name.ends_with("::init_wrapper")) {
      // Only glibc gives a constructor the program's arguments.
      newBody(function).CreateRetVoid();
    }
    removeUnwinding(function);
    if (name.starts_with("std::sys::"))
      avoidSystemCalls(function, name);
  }
}

} // namespace cleave
