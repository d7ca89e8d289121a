#include "colors/OwnCopies.h"

#include "colors/Colors.h"
#include "colors/Failures.h"
#include "colors/Library.h"
#include "colors/Markers.h"
#include "support/Origins.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

constexpr StringLiteral ownTag = "cleave-own";
constexpr StringLiteral panickingTag = "cleave.panicking";
constexpr StringLiteral featuresTag = "cleave-features";

bool asksProcessor(const GlobalValue *symbol) {
  const auto *function = dyn_cast<Function>(symbol);
  return function && any_of(instructions(*function), [](const Instruction &each) {
           const auto *call = dyn_cast<CallBase>(&each);
           const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
           return assembly && assembly->getAsmString().contains("cpuid");
         });
}

/// Words that a library only reads and writes atomically, and writes only in one function.
struct Cache {
  SmallVector<LoadInst *> reads;
  Function *filler = nullptr;

  bool findUses(Constant &address) {
    return all_of(address.users(), [&](User *user) {
      if (isa<GEPOperator>(user) && isa<Constant>(user))
        return findUses(*cast<Constant>(user));
      if (getLoadStorePointerOperand(user) != &address || !cast<Instruction>(user)->isAtomic())
        return false;
      if (auto *read = dyn_cast<LoadInst>(user)) {
        reads.push_back(read);
        return true;
      }
      Function *writer = cast<Instruction>(user)->getFunction();
      return !isUsers(*writer) && is_contained({writer, {}}, std::exchange(filler, writer));
    });
  }
};

/// LLVM splits an array into globals called NAME.0, NAME.1 and so on.
bool isPartOf(const GlobalVariable &variable, const GlobalVariable &cache) {
  return variable.getName().split('.').first == cache.getName().split('.').first;
}

/// Lets enclaves have the function and all that it leads to, if that needs nothing else.
bool copyFiller(const Function &filler, const GlobalVariable &cache) {
  const auto parts = reachedFrom(filler, [](const GlobalValue &symbol) {
    return !isa<Function>(symbol) || !isFailure(cast<Function>(symbol));
  });
  if (!all_of(parts, [&](const GlobalValue *part) {
        const auto *variable = dyn_cast<GlobalVariable>(part);
        return variable ? variable->isConstant() || isPartOf(*variable, cache)
                        : !part->isDeclaration() || cast<Function>(part)->isIntrinsic() ||
                              libraryFunction(*cast<Function>(part));
      }))
    return false;
  for (const GlobalValue *part : parts)
    if (const auto *function = dyn_cast<Function>(part); function && !function->isDeclaration())
      const_cast<Function *>(function)->addFnAttr(ownTag);
  return true;
}

void fillBeforeReading(LoadInst &read, Function &filler) {
  Function *reader =
      Function::Create(FunctionType::get(read.getType(), false), Function::InternalLinkage,
                       "cleave.features", read.getModule());
  for (const StringRef tag : {ownTag, featuresTag})
    reader->addFnAttr(tag);
  reader->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(read.getContext(), "", reader));
  const auto readAgain = [&] {
    Instruction *copy = builder.Insert(read.clone());
    copy->dropUnknownNonDebugMetadata();
    copy->setDebugLoc({});
    return copy;
  };
  auto *address = cast<Constant>(read.getPointerOperand());
  int64_t offset = 0;
  const auto *cache =
      cast<GlobalVariable>(GetPointerBaseWithConstantOffset(address, offset, read.getDataLayout()));
  Value *isEmpty = builder.CreateICmpEQ(
      readAgain(),
      ConstantFoldLoadFromConst(const_cast<Constant *>(cache->getInitializer()), read.getType(),
                                APInt(64, offset), read.getDataLayout()));
  Instruction *filled = readAgain();
  builder.CreateRet(filled);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(isEmpty, filled, false));
  builder.CreateCall(&filler)->setCallingConv(filler.getCallingConv());

  read.replaceAllUsesWith(IRBuilder<>(&read).CreateCall(reader));
  read.eraseFromParent();
}

bool countsPanics(const Value &global) {
  return global.getName().contains("panic_count") && global.getName().contains("AL_PANIC_COUNT");
}

void reachThroughMarker(GlobalVariable &global) {
  convertUsersOfConstantsToInstructions(&global);
  for (Use &use : make_early_inc_range(global.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user || isC(*user->getFunction()) || isLibrary(*user->getFunction()))
      continue;
    const auto *phi = dyn_cast<PHINode>(user);
    IRBuilder<> builder(phi ? phi->getIncomingBlock(use)->getTerminator() : user);
    Value *own = createMarker(builder, Marker::Own, global.getType(), &global);
    if (!global.isThreadLocal() || !isa<IntrinsicInst>(user)) {
      use.set(own);
      continue;
    }
    user->replaceAllUsesWith(own);
    user->eraseFromParent();
  }
}

/// Code that has seen the cache filled may read it again without looking, in another partition. And
/// the host must not choose among back ends, which lay their keys out differently.
void shareFeatures(GlobalVariable &global) {
  Cache cache;
  if (!global.hasLocalLinkage() || !cache.findUses(global) || !cache.filler ||
      none_of(reachedFrom(*cache.filler), asksProcessor))
    return;
  // A pointer starts out at the function that chooses, so each copy looks after itself.
  if (all_of(cache.reads, [](const LoadInst *read) { return read->getType()->isPointerTy(); })) {
    global.addAttribute(ownTag);
    return reachThroughMarker(global);
  }
  if (!cache.filler->arg_empty() || !copyFiller(*cache.filler, global))
    return;
  global.addAttribute(ownTag);
  cache.filler->addFnAttr(featuresTag);
  cache.filler->setDoesNotThrow();
  for (LoadInst *read : cache.reads)
    if (read->getFunction() != cache.filler)
      fillBeforeReading(*read, *cache.filler);
}

} // namespace

void giveOwnCopies(Module &module) {
  static const Regex known(
      "^__libc_single_threaded$|^<?std::hash::random::RandomState>?::new::KEYS");
  for (GlobalVariable &global : module.globals()) {
    if (global.isConstant() || global.use_empty() || !libraryColor(global).empty())
      continue;
    if (known.match(demangledName(global.getName())) || countsPanics(global)) {
      global.addAttribute(ownTag);
      reachThroughMarker(global);
    } else {
      shareFeatures(global);
    }
  }
}

bool hasOwnCopies(const GlobalValue &symbol) {
  const auto *function = dyn_cast<Function>(&symbol);
  const auto *variable = dyn_cast<GlobalVariable>(&symbol);
  return function ? function->hasFnAttribute(ownTag) : variable && variable->hasAttribute(ownTag);
}

bool readsFeatures(const CallBase &call) { return call.hasFnAttr(featuresTag); }

bool isPanicCount(const Instruction &instruction) {
  return markerOf(instruction) == Marker::Own && countsPanics(*instruction.getOperand(0));
}

void markPanicking(Function &function) {
  SetVector<BasicBlock *> unwinding;
  for (BasicBlock &block : function)
    if (block.isLandingPad() && languageOf(function) == Language::Rust)
      unwinding.insert(&block);
  static const Regex catcher("^std::panicking::catch_unwind::(do_catch|cleanup)");
  const auto catches = [](const Instruction &each) {
    return isa<CallBase>(each) &&
           catcher.match(demangledName(cast<CallBase>(each).getCalledOperand()->getName()));
  };
  for (size_t next = 0; next < unwinding.size(); ++next) {
    BasicBlock &block = *unwinding[next];
    const auto end = find_if(block, catches);
    for (Instruction &instruction : make_range(block.begin(), end))
      if (isa<CallBase>(instruction))
        instruction.setMetadata(panickingTag, MDNode::get(function.getContext(), {}));
    if (end == block.end())
      unwinding.insert_range(successors(&block));
  }
}

bool isMarkedPanicking(const Instruction &call) { return call.hasMetadata(panickingTag); }

DenseSet<const Function *> findPanicCounters(const Module &module) {
  SetVector<const Function *> counters;
  for (const Function &function : module)
    if (languageOf(function) == Language::Rust && any_of(instructions(function), isPanicCount))
      counters.insert(&function);
  for (size_t next = 0; next < counters.size(); ++next)
    for (const User *user : counters[next]->users())
      if (const auto *call = dyn_cast<CallBase>(user); call && !isFailure(*counters[next]))
        counters.insert(call->getFunction());
  return {from_range, counters};
}

} // namespace cleave
