#include "check/Rules.h"

#include "check/Trace.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/Regex.h>

namespace cleave {
namespace {

constexpr const char *releaseIt =
    "if it may be public, release it with cleave_declassify or cleave_declassify_bytes";
constexpr const char *catchItInside =
    "catch it in a try block that holds only enclave code; or release the condition with "
    "cleave_declassify, and throw nothing secret";
constexpr const char *releaseTheCondition =
    "release the condition with cleave_declassify, or move this out of the branch";

/// Checks one instruction of one instance. Each check says whether the instruction passes it.
class Check {
public:
  Check(const Program &program, const Instance &instance, const Instruction &at,
        Diagnostics &diagnostics)
      : program(program), instance(instance), at(at), operation(instance.shape.operation(at)),
        branch(instance.branchOver(at)), diagnostics(diagnostics) {}

  bool run() {
    if (const auto misuse = program.fields.misuses.find(&at);
        misuse != program.fields.misuses.end() && instance.isHosts(*misuse->second.pointer)) {
      diagnostics.add(misuse->second.diagnostic);
      return false;
    }
    if (instance.isHostCall(at))
      return hostCall();
    switch (operation.kind) {
    case Kind::Memory:
      return isWhereItExists() && oneColor() && addresses() && hostOperands();
    case Kind::Compute:
    case Kind::Local:
    case Kind::WriteErrno:
      return oneColor() && addresses() && hostOperands();
    case Kind::StartVarargs:
      return oneColor() && hostOperands() && varargs();
    case Kind::ReadErrno:
      return errnoRead() && oneColor();
    case Kind::Call:
      return call();
    case Kind::Branch:
    case Kind::Classify:
      return oneColor();
    case Kind::Declassify:
      return !branch || !instance.releaser(at) || releaseUnderBranch();
    case Kind::CopyIn:
      return copyIn();
    case Kind::CopyOut:
      return copyOut();
    case Kind::Random:
      return destinationIsColored("cleave_random") && oneColor() && hostOperands();
    case Kind::Field:
      return oneColor();
    case Kind::Place:
      return oneColor() && isPlacedInside();
    case Kind::Threw:
      return exception();
    case Kind::Mirror:
      return mirror();
    case Kind::Return:
      return entryResult();
    case Kind::StackMark:
    case Kind::Resume:
    case Kind::External:
    case Kind::Abort:
    case Kind::Jump:
      return true;
    }
    return false;
  }

private:
  [[nodiscard]] Trace trace() const { return Trace(program); }
  [[nodiscard]] std::string enclave(Color color) const { return program.enclaveName(color); }
  [[nodiscard]] const Value &operand(unsigned index) const {
    return *operation.operands[index].value;
  }

  bool refuse(const Twine &message, const Trace &why, const Twine &help) {
    refuseAt(program, instance, at,
             {.message = message.str(), .notes = why.notes, .help = help.str()}, diagnostics);
    return false;
  }

  bool refuseUnderBranch(const Twine &what, const Twine &help = releaseTheCondition) {
    return refuse(what + " under a branch on a secret of " + enclave(branch),
                  trace().branchOver(instance, at), help);
  }

  bool releaseUnderBranch() { return refuseUnderBranch("a release cannot happen"); }

  /// The operand to blame for the instruction's color: one that is not only its destination.
  [[nodiscard]] const Value *secretOperand() const {
    for (const Operand &each : reverse(operation.operands))
      if (instance.color(*each.value))
        return each.value;
    return nullptr;
  }

  [[nodiscard]] std::string calleeName() const {
    const auto *call = dyn_cast<CallBase>(&at);
    const auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
    return callee ? "the host function '" + sourceName(*callee) + "'"
                  : "a function that the host chooses";
  }

  bool hostCall() {
    if (const Value *secret = secretOperand()) {
      const Function *callee = isa<CallBase>(at) ? cast<CallBase>(at).getCalledFunction() : nullptr;
      const bool isStateful = callee && hasHiddenState(callee->getName());
      return refuse("a secret of " + enclave(instance.color(*secret)) + " is passed to " +
                        calleeName(),
                    trace().secret(instance, *secret),
                    isStateful ? "this function has state of its own, so it cannot run in an "
                                 "enclave; use a reentrant one, such as strtok_r"
                               : releaseIt);
    }
    return !branch || refuseUnderBranch(calleeName() + " cannot be called");
  }

  bool mixes(const Value &first, const Value &second, Color firstColor, Color secondColor) {
    return refuse("secrets of " + enclave(firstColor) + " and " + enclave(secondColor) + " meet",
                  trace().secret(instance, first).secret(instance, second),
                  "no enclave may see both; release one of them with cleave_declassify");
  }

  bool oneColor() {
    const Value *secret = secretOperand();
    const Color color = secret ? instance.color(*secret) : instance.color(at);
    for (const Operand &each : operation.operands)
      if (const Color other = instance.color(*each.value); other && other != color)
        return mixes(*each.value, *secret, other, color);
    if (const Color result = instance.color(at);
        secret && result && result != color &&
        (!branch || is_contained({Kind::Field, Kind::Place}, operation.kind)))
      return mixes(at, *secret, result, color);
    return !branch || !color || color == branch ||
           refuseUnderBranch(enclave(color) + " cannot act");
  }

  /// Casts and comparisons that would give an address a meaning where it has none.
  bool addresses() {
    if (makesHostPointer(at) && instance.color(operand(0)) && !instance.label(operand(0)).address)
      return refuse("a secret of " + enclave(instance.color(at)) + " chooses a host address",
                    trace()
                        .secret(instance, operand(0))
                        .note(at, "an integer that is cast to a pointer is a host pointer")
                        .uses(at),
                    "keep an index into colored memory instead");
    const auto isPointer = [&](bool fromHost) {
      return any_of(operation.operands, [&](const Operand &each) {
        return each.value->getType()->isPointerTy() && !isa<ConstantPointerNull>(each.value) &&
               ((instance.trust(*each.value) & HostData) != 0) == fromHost;
      });
    };
    return !branch || instance.color(at) || operation.kind != Kind::Compute || !isPointer(true) ||
           !isPointer(false) ||
           refuseUnderBranch("a host pointer cannot meet a constant's address");
  }

  bool hostOperands() {
    if (!instance.home(at))
      return true;
    for (const auto &[index, each] : enumerate(operation.operands))
      if (instance.isHosts(*each.value) && !(isa<SelectInst>(at) && index == 0) &&
          !hostOperand(each))
        return false;
    return true;
  }

  bool hostOperand(const Operand &host) {
    const Value *secret = secretOperand();
    const Color color = instance.color(at);
    Trace why = trace();
    if (secret)
      why.secret(instance, *secret);
    else
      why.secret(instance, at);
    why.hosts(instance, *host.value);

    if (host.access == Access::Write && operation.has(LibraryFunction::Colored))
      return refuse("host memory is passed to '" + sourceName(*secret) + "', which runs in " +
                        enclave(color),
                    why,
                    "pass colored memory: copy in with cleave_classify_bytes, and out with "
                    "cleave_declassify_bytes");
    if (host.access == Access::Write) {
      if (!secret && branch)
        return refuseUnderBranch("host memory cannot be written");
      const bool isAddress = isa<StoreInst>(at) && secret && secret->getType()->isPointerTy();
      return refuse((isAddress ? "a pointer into " : "a secret of ") + enclave(color) +
                        " is stored in host memory",
                    why, "give the destination the same color; or, " + Twine(releaseIt));
    }
    if (readsThrough(host.access))
      return branch ? refuseUnderBranch("host memory cannot be read",
                                        "read it before the branch, and classify it")
                    : hostMemory(host, why);
    if (!color)
      return true;
    if (holdsPointer(*host.value->getType())) {
      if (isa<GetElementPtrInst, PHINode, SelectInst>(at))
        return refuse("a secret of " + enclave(color) + " chooses a host address", why.uses(at),
                      "make the memory constant, or give it the secret's color");
      return refuse("a host pointer is used in " + enclave(color), why,
                    "copy what it points to with cleave_classify_bytes");
    }
    return program.mode == Mode::Relaxed || unchecked(why, "cleave_classify");
  }

  bool unchecked(const Trace &why, const Twine &remedy) {
    const std::string local = why.uncoloredLocal ? sourceName(*why.uncoloredLocal) : "";
    return refuse("an unchecked host value is used in " + enclave(instance.color(at)), why,
                  (local.empty() ? "" : "give '" + local + "' a color, or ") + "bring it in with " +
                      remedy + " and check it there");
  }

  /// In relaxed mode the host's operand is copied in, so its extent must be public.
  bool hostMemory(const Operand &host, const Trace &why) {
    if (program.mode == Mode::Hardened)
      return unchecked(why, "cleave_classify_bytes");
    const std::string name = enclave(instance.color(at));
    const Value *length = operation.operand(Access::Length);
    const bool isSearched = operation.has(LibraryFunction::PointsIntoFirst) &&
                            host.value == &operand(0) &&
                            (at.getType()->isPointerTy() ||
                             !isa<ConstantPointerNull>(operation.operand(Access::Write)));
    if (isSearched)
      return refuse("a secret of " + name + " chooses a host address", why,
                    "copy the host's bytes in first, with cleave_classify_bytes");
    if (host.access == Access::Read || (host.access == Access::Bytes && instance.color(*length)) ||
        !isPlainFormat(host))
      return refuse("host memory cannot be copied into " + name + ": its length is not public", why,
                    "copy it in with cleave_classify_bytes");
    if (operation.has(LibraryFunction::Copies))
      checkHoldsNoPointer(program, instance, at, *length, diagnostics);
    return true;
  }

  /// Whether a format reads the operand as a whole string, if the operand is a format's argument.
  [[nodiscard]] bool isPlainFormat(const Operand &host) const {
    const FunctionType &type = *cast<CallBase>(at).getFunctionType();
    if (!type.isVarArg() || &host < &operation.operands[type.getNumParams() - 1])
      return true;
    static const Regex partial("%[^a-zA-Z%]*(\\.[^a-zA-Z%]*s|[hljzt]*[np]|ls)");
    StringRef format;
    return getConstantStringInfo(&operand(type.getNumParams() - 1), format) &&
           !partial.match(format);
  }

  bool varargs() {
    const unsigned slot = instance.shape.varargsSlot();
    const Color color = instance.color(at);
    const Color passed = instance.placement.labels[slot].color;
    Trace why = trace();
    for (const auto &[caller, site] : instance.callers)
      why.note(*site, "the arguments are passed here");
    if (passed && passed != color)
      return refuse("secrets of " + enclave(passed) + " and " + enclave(color) + " meet", why, "");
    return !color || !(instance.trusts[slot] & Hosts) ||
           refuse("variable arguments mix host values with secrets of " + enclave(color), why,
                  "classify the host's values");
  }

  bool errnoRead() {
    const ErrnoState state = instance.placement.errnoBefore.lookup(&at);
    // A library reads it first only to put it back.
    if (branch && (!isUsers(instance.function()) || !inlinedLibraryName(at).empty()))
      return true;
    if (branch && !state.color)
      return refuseUnderBranch("the host's errno cannot be read");
    return !state.color || !state.byHost ||
           refuse("errno may have been set in " + enclave(state.color) + " or outside it", trace(),
                  "read errno straight after the call that sets it");
  }

  bool call() {
    const auto &site = cast<CallBase>(at);
    const Color color = instance.color(at);
    if (const Color chooser = instance.color(*site.getCalledOperand());
        chooser && branch && chooser != branch)
      return refuseUnderBranch(enclave(chooser) + " cannot act");
    const Value *firstVararg = nullptr;
    for (const Value *argument : drop_begin(site.args(), site.getFunctionType()->getNumParams())) {
      if (!instance.color(*argument))
        continue;
      if (firstVararg && instance.color(*firstVararg) != instance.color(*argument))
        return mixes(*firstVararg, *argument, instance.color(*firstVararg),
                     instance.color(*argument));
      firstVararg = argument;
    }
    for (const Instance *callee : instance.calleesOf(at)) {
      if (callee->placement.key.errnoColor && !errnoRead())
        return false;
      if (const Color other = callee->placement.result.color; other && other != color)
        return mixes(at, at, color, other);
      if (color && (callee->result & Hosts) &&
          (program.mode == Mode::Hardened || holdsPointer(*at.getType())))
        return unchecked(trace().hosts(*callee, *callee->shape.exit->getReturnValue()),
                         "cleave_classify");
    }
    return true;
  }

  bool isPlacedInside() {
    return !instance.isHosts(operand(0)) ||
           refuse("a secret of " + enclave(instance.color(at)) + " is kept in host memory",
                  trace().hosts(instance, operand(0)),
                  "keep it in a local or a colored global, and let no host object own it");
  }

  /// A handler is either the host's or one enclave's, and takes only that one's exceptions.
  bool exception() {
    const CallBase &call = callBefore(at);
    const BasicBlock *pad = branchOn(at).getSuccessor(0)->getSingleSuccessor();
    if (!pad || markerOf(*branchOn(at).getSuccessor(0)->getFirstNonPHIIt()) == Marker::Landed)
      pad = branchOn(at).getSuccessor(0);
    const Color handler = instance.branchOver(instance.shape.id(*pad));
    const Color thrown = instance.color(at);
    if (handler == thrown)
      return true;
    if (thrown)
      return refuse("an exception would carry a secret out of " + enclave(thrown),
                    trace().thrown(instance, call), catchItInside);
    return refuse("an exception of the host's may reach a handler that runs in " + enclave(handler),
                  trace().branchOver(instance, *pad->getTerminator()),
                  "move this call out of the try block, which may hold only enclave code");
  }

  /// The call beside it answers for everything else.
  bool mirror() {
    const Value &destination = operand(MirrorOperand::destination);
    return branch || program.mode == Mode::Hardened || !instance.color(destination) ||
           !instance.isHosts(operand(MirrorOperand::source)) ||
           refuse("the colored fields of host structs cannot be copied into " +
                      enclave(instance.color(destination)) + " as bytes",
                  trace().secret(instance, destination), "assign one struct at a time");
  }

  bool destinationIsColored(const Twine &function) {
    if (instance.color(at) && !instance.isHosts(operand(0)))
      return true;
    return refuse("the destination of " + function + " is not in an enclave",
                  trace().hosts(instance, operand(0)), "give the destination a color");
  }

  bool isWhereItExists() {
    if (!operation.library || !operation.library->has(LibraryFunction::OnlyInside) ||
        instance.color(at))
      return true;
    return refuse(cast<CallBase>(at).getCalledOperand()->getName() +
                      " exists only in an enclave, and none of its arguments is in one",
                  trace(), "give a color to what it writes");
  }

  bool isChecked(const Value &size) {
    return !instance.isHosts(size) || program.mode == Mode::Relaxed ||
           unchecked(trace().hosts(instance, size), "cleave_classify");
  }

  bool copyIn() {
    if (branch)
      return refuseUnderBranch("cleave_classify_bytes cannot be called");
    for (const unsigned index : {CopyInOperand::source, CopyInOperand::length})
      if (instance.color(operand(index)))
        return refuse(Twine("the ") + (index == CopyInOperand::source ? "source" : "length") +
                          " of cleave_classify_bytes is a secret, but the host must know it",
                      trace().secret(instance, operand(index)), releaseIt);
    if (!destinationIsColored("cleave_classify_bytes") || !oneColor() ||
        !isChecked(operand(CopyInOperand::capacity)))
      return false;
    const Value &asked = requestedLength(cast<CallBase>(at));
    checkHoldsNoPointer(program, instance, at,
                        isa<ConstantInt>(asked) ? asked : operand(CopyInOperand::capacity),
                        diagnostics);
    return true;
  }

  bool copyOut() {
    if (branch)
      return releaseUnderBranch();
    if (instance.color(operand(CopyOutOperand::destination)))
      return refuse("the destination of cleave_declassify_bytes is not in the host",
                    trace().secret(instance, operand(CopyOutOperand::destination)),
                    "use memcpy within an enclave, and go through a host buffer between two");
    return !instance.color(at) || isChecked(operand(CopyOutOperand::length));
  }

  bool entryResult() {
    const Color color = instance.placement.result.color;
    if (!color || program.entries.lookup(&instance.function()).instance != &instance)
      return true;
    Trace why = trace();
    why.secret(instance, operand(0));
    if (branch)
      why.branchOver(instance, at);
    if (const auto *merge = dyn_cast<PHINode>(&operand(0)))
      for (const Use &choice : merge->incoming_values())
        if (const BasicBlock &from = *merge->getIncomingBlock(choice);
            instance.color(*choice) || instance.branchOver(instance.shape.id(from)))
          why.note(*from.getTerminator(), "it is returned here");
    return refuse("a secret of " + enclave(color) + " is returned to the host from '" +
                      sourceName(instance.function()) + "'",
                  why, releaseIt);
  }

  const Program &program;
  const Instance &instance;
  const Instruction &at;
  const Operation &operation;
  const Color branch;
  Diagnostics &diagnostics;
};

/// What the standard library throws stops the enclave instead, as nobody has asked for more.
void checkNothingEscapes(const Program &program, const Instance &entry, Diagnostics &diagnostics) {
  for (const Thrown &thrown : entry.placement.exceptions.escaping) {
    if (!placeOf(*thrown.at).isUsers || !inlinedLibraryName(*thrown.at).empty() ||
        !throwsItself(*thrown.at))
      continue;
    diagnostics.add(
        {placeOf(*thrown.at),
         "this exception would carry a secret out of " + program.enclaveName(thrown.color),
         Trace(program).thrown(thrown).notes, catchItInside});
  }
}

} // namespace

void checkRules(const Program &program, Diagnostics &diagnostics) {
  for (const Entry &entry : make_second_range(program.entries))
    checkNothingEscapes(program, *entry.instance, diagnostics);
  for (const Instance *instance : program.instances)
    for (const Instruction *instruction : instance->shape.instructions)
      Check(program, *instance, *instruction, diagnostics).run();
}

} // namespace cleave
