// C++ and Rust reach every value through layers of small functions and references. Left as they
// are, those would put each loop counter in memory, and a closure's captures in one object.
#include "colors/Failures.h"
#include "colors/HostFunctions.h"
#include "colors/Lending.h"
#include "colors/Libraries.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Offsets.h"
#include "colors/Operation.h"
#include "colors/Passes.h"
#include "colors/Tags.h"
#include "support/Origins.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace cleave {
namespace {

/// In instructions.
constexpr size_t smallFunction = 48;
constexpr size_t largestInlined = 1500;
constexpr size_t largestCaller = 20000;

/// Each round may make more calls direct.
constexpr unsigned mostRounds = 4;

constexpr StringLiteral castTag = "cleave.cast";

bool isClosure(const Function &function) {
  const DISubprogram *source = function.getSubprogram();
  if (!source)
    return false;
  const auto *owner = dyn_cast_if_present<DICompositeType>(source->getScope());
  return source->getName().starts_with("{closure") ||
         (source->getName().starts_with("operator()") && owner && owner->getName().empty());
}

/// A pointer to a member function keeps its address as an integer.
bool isOnlyCalled(const Value &pointer) {
  return all_of(pointer.uses(), [](const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return call ? call->isCallee(&use)
                : isa<PHINode>(use.getUser()) && !isa<PHINode>(use) && isOnlyCalled(*use.getUser());
  });
}

class Inliner {
public:
  /// Callees come first, and so do those that inlining has brought to light.
  void prepare(Function &function) {
    if (function.isDeclaration() || isC(function) || isLibrary(function))
      return;
    if (unfinished.contains(&function))
      recursive.insert(&function);
    if (!seen.insert(&function).second)
      return;
    unfinished.insert(&function);
    tagCasts(function);
    simplify(function);
    for (unsigned round = 0; round < mostRounds && inlineCallees(function); ++round)
      simplify(function);
    if (lendCopies(function))
      simplify(function);
    compareOffsets(function);
    markOnlyRead(function);
    unfinished.erase(&function);

    const bool releases = makesRelease(function);
    if (releases)
      releasing.insert(&function);
    if (!recursive.contains(&function) && isWorthInlining(function, releases))
      wanted.insert(&function);
  }

  /// An assumption about a secret and a host value would be refused like any other use of the two.
  void finish(Function &function) {
    if (!seen.contains(&function))
      return;
    removeHints(function);
    passes.run(function, "dce");
  }

private:
  /// Later casts are the compiler's, which keeps a union's pointer and number in one register.
  static void tagCasts(Function &function) {
    for (Instruction &instruction : instructions(function))
      if (isa<IntToPtrInst>(instruction) && !isOnlyCalled(instruction) &&
          placeOf(instruction).isUsers &&
          !(instruction.getDebugLoc() && instruction.getDebugLoc().getInlinedAt()))
        instruction.setMetadata(castTag, MDNode::get(function.getContext(), {}));
  }

  void simplify(Function &function) {
    removeHints(function, /*keepsFacts=*/true);
    passes.run(function, "sroa<preserve-cfg>,instsimplify");
    if (languageOf(function) == Language::Rust) {
      EliminateUnreachableBlocks(function);
      exposeTags(function);
      passes.run(function, "instsimplify");
    }
    for (BasicBlock &block : function)
      ConstantFoldTerminator(&block);
    EliminateUnreachableBlocks(function);
    passes.run(function, "jump-threading,instsimplify,dce");
    for (BasicBlock &block : make_early_inc_range(function))
      MergeBlockIntoPredecessor(&block);
  }

  bool makesRelease(const Function &function) const {
    return any_of(instructions(function), [&](const Instruction &each) {
      const auto *call = dyn_cast<CallBase>(&each);
      return call && (markerOf(each) == Marker::Declassify ||
                      releasing.contains(call->getCalledFunction()));
    });
  }

  /// A result that is returned in memory, or with a host pointer in it, is the host's. So a release
  /// that decides it could guard nothing, unless the function is inlined.
  bool isWorthInlining(Function &function, bool releases) const {
    const auto catches = [](const Instruction &each) {
      const auto *call = dyn_cast<CallBase>(&each);
      return call && call->getCalledOperand()->getName() == "__cxa_begin_catch";
    };
    if (isFailure(function) || isHostFunction(function) || isMain(function) ||
        function.isInterposable() || !isInlineViable(function).isSuccess() ||
        any_of(instructions(function), catches))
      return false;
    const size_t size = count_if(instructions(function),
                                 [](const Instruction &each) { return !isa<AssumeInst>(each); });
    if (function.hasFnAttribute(Attribute::AlwaysInline))
      return true;
    // The function that fills a cache of the processor's features has to stay one.
    const bool mayFillCache = function.hasFnAttribute(Attribute::Cold) && function.arg_empty();
    if (function.hasFnAttribute(Attribute::NoInline) || mayFillCache || size > largestInlined)
      return false;
    if (isClosure(function) ||
        (releases && (function.hasStructRetAttr() || holdsPointer(*function.getReturnType()))))
      return true;
    const DISubprogram *source = function.getSubprogram();
    return (!isUsers(function) || source->isArtificial()) &&
           (size <= smallFunction || withUsersCode.contains(&function));
  }

  bool inlineCallees(Function &function) {
    SmallVector<CallBase *> sites;
    for (Instruction &instruction : instructions(function))
      if (auto *formatter = dyn_cast_if_present<Function>(
              isa<StoreInst>(instruction) ? instruction.getOperand(0) : nullptr)) {
        prepare(*formatter);
      } else if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction()) {
        prepare(*call->getCalledFunction());
        if (wanted.contains(call->getCalledFunction()))
          sites.push_back(call);
      }
    size_t size = function.getInstructionCount();
    bool changed = false;
    for (CallBase *site : sites) {
      Function &callee = *site->getCalledFunction();
      const auto features = [](const Function &each) {
        return each.getFnAttribute("target-features").getValueAsString();
      };
      InlineFunctionInfo unused;
      if ((size > largestCaller && !callee.hasFnAttribute(Attribute::AlwaysInline)) ||
          !all_of(split(features(callee), ','),
                  [&](StringRef needed) {
                    return needed.empty() || is_contained(split(features(function), ','), needed);
                  }) ||
          !InlineFunction(*site, unused, /*MergeAttributes=*/true, nullptr,
                          /*InsertLifetime=*/false)
               .isSuccess())
        continue;
      changed = true;
      size += callee.getInstructionCount();
      if (withUsersCode.contains(&callee) || (isUsers(callee) && isClosure(callee)))
        withUsersCode.insert(&function);
    }
    return changed;
  }

  Passes passes;
  DenseSet<const Function *> seen;
  DenseSet<const Function *> unfinished;
  DenseSet<const Function *> recursive;
  DenseSet<const Function *> wanted;
  /// Those that hold a closure of the user's, and those that lead to a release.
  DenseSet<const Function *> withUsersCode;
  DenseSet<const Function *> releasing;
};

} // namespace

void inlineSmallFunctions(Module &module) {
  Inliner inliner;
  for (Function &function : module)
    inliner.prepare(function);
  for (Function &function : module)
    inliner.finish(function);
}

bool makesHostPointer(const Instruction &instruction) {
  return isa<IntToPtrInst>(instruction) &&
         (isC(*instruction.getFunction()) || instruction.hasMetadata(castTag));
}

} // namespace cleave
