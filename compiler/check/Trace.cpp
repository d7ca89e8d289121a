#include "check/Trace.h"

#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

std::string quoted(const Value &value, StringRef otherwise) {
  const std::string name = sourceName(value);
  return name.empty() ? otherwise.str() : "'" + name + "'";
}

const Value &conditionOf(const Instruction &branch) {
  return *describe(branch).operands.front().value;
}

} // namespace

Trace &Trace::note(const Value &at, const Twine &message) {
  if (Note next{placeOf(at), message.str()};
      next.place.line && next.place.isUsers && !is_contained(notes, next))
    notes.push_back(std::move(next));
  return *this;
}

Trace &Trace::uses(const Instruction &value) {
  constexpr size_t mostUses = 3;
  const size_t before = notes.size();
  const unsigned line = placeOf(value).line;
  SetVector<const Instruction *> derived;
  derived.insert(&value);
  for (size_t next = 0; next < derived.size(); ++next)
    for (const User *user : reverse(to_vector(derived[next]->users())))
      if (isa<GetElementPtrInst, PHINode, CastInst, BinaryOperator>(user))
        derived.insert(cast<Instruction>(user));
      else if (notes.size() < before + mostUses && placeOf(*user).line != line)
        note(*user, "the result is used here");
  return *this;
}

bool Trace::isNew(const Instance &instance, const Value &value) {
  return visited.insert({&instance, &value}).second;
}

void Trace::passed(const Instance &instance, unsigned slot, bool isSecret) {
  constexpr size_t mostCallers = 4;
  const std::string callee = quoted(instance.function(), "a function");
  if (instance.callers.empty() ||
      program.entries.lookup(&instance.function()).instance == &instance)
    note(instance.function(), "the host supplies the arguments of " + callee);
  for (const auto &[caller, site] : ArrayRef(instance.callers).take_front(mostCallers)) {
    if (caller->shape.operation(*site).kind != Kind::Call) {
      secret(*caller, *site).note(*site, callee + " is called back from here");
      continue;
    }
    if (const Instruction *limit = caller->repeaters.lookup(site); limit && !isSecret)
      note(*limit, "the host decides this branch, so it chooses how deep the recursion goes");
    for (const Use &argument : cast<CallBase>(site)->args())
      if (instance.shape.parameterFor(argument.getOperandNo()) == slot &&
          (isSecret ? caller->color(*argument) != noColor : caller->isHosts(*argument))) {
        (isSecret ? secret(*caller, *argument) : hosts(*caller, *argument))
            .note(*site,
                  (isSecret ? "the secret" : "the host's value") + (" is passed to " + callee));
        break;
      }
  }
}

void Trace::returned(const Instance &instance, const Instruction &call, bool isSecret) {
  for (const Instance *callee : instance.calleesOf(call)) {
    const ReturnInst *exit = callee->shape.exit;
    const Value *result = exit ? exit->getReturnValue() : nullptr;
    if (!result || !(isSecret ? callee->color(*result) != noColor : callee->isHosts(*result)))
      continue;
    (isSecret ? secret(*callee, *result) : hosts(*callee, *result))
        .note(call, quoted(callee->function(), "a function") + " returns it");
    return;
  }
}

/// Follows a demand forward, to the use that gave an object its color.
void Trace::demanded(const Instance &instance, unsigned slot) {
  const Instruction *use = instance.placement.causes[slot];
  if (!use || !isNew(instance, *use))
    return;
  const Operation &operation = instance.shape.operation(*use);
  if (operation.kind == Kind::Place && languageOf(instance.function()) == Language::Rust) {
    note(*use, "a value that holds a Secret is secret as a whole, and this uses one");
  } else if (operation.kind == Kind::Call) {
    note(*use, "it takes its color from what this call does with it");
  } else if (operation.kind == Kind::Return) {
    for (const auto &[caller, site] : ArrayRef(instance.callers).take_front(1))
      demanded(*caller, caller->shape.slot(*site));
  } else if (!operation.writes() && instance.placement.causes[instance.shape.slot(*use)]) {
    demanded(instance, instance.shape.slot(*use));
  } else {
    for (const Operand &operand : reverse(operation.operands))
      secret(instance, *operand.value);
    if (operation.kind == Kind::StartVarargs)
      passed(instance, instance.shape.varargsSlot(), true);
    if (instance.branchOver(*use))
      branchOver(instance, *use);
    note(*use, "the memory that is used here takes that color");
  }
}

Trace &Trace::secret(const Instance &instance, const Value &value) {
  const Color color = instance.color(value);
  if (!color || !isNew(instance, value))
    return *this;
  const std::string declared = " is declared color(" + program.colors.name(color) + ") here";
  if (const auto *constant = dyn_cast<Constant>(&value)) {
    for (const GlobalValue *global : globalsIn(*constant))
      if (program.colors.of(*global))
        note(*global, quoted(*global, "it") +
                          (libraryColor(*global).empty()
                               ? declared
                               : " is compiled with --color " + program.colors.name(color)));
  } else if (isa<Argument>(value)) {
    passed(instance, instance.shape.slot(value), true);
  } else if (program.colors.of(value) && languageOf(instance.function()) == Language::Rust) {
    note(value, "this is a Secret of " + program.enclaveName(color));
  } else if (program.colors.of(value)) {
    note(value, quoted(value, "it") + declared);
  } else if (instance.shape.operation(cast<Instruction>(value)).kind == Kind::Field) {
    const Field &field = program.fields.fieldOf(cast<Instruction>(value));
    if (Note next{field.place, "the field '" + field.name + "'" + declared};
        field.place.line && !is_contained(notes, next))
      notes.push_back(std::move(next));
  } else {
    secretInstruction(instance, cast<Instruction>(value));
  }
  return *this;
}

void Trace::secretInstruction(const Instance &instance, const Instruction &instruction) {
  const Operation &operation = instance.shape.operation(instruction);
  const unsigned slot = instance.shape.slot(instruction);
  const Instruction *cause = instance.placement.causes[slot];
  if (cause && cause->isTerminator() && !isa<ReturnInst>(cause)) {
    secret(instance, conditionOf(*cause))
        .note(*cause, "what this branch chooses between becomes secret");
    return;
  }
  if (operation.kind == Kind::Threw) {
    thrown(instance, callBefore(instruction));
    return;
  }
  if (operation.kind == Kind::Call) {
    secret(instance, *cast<CallBase>(instruction).getCalledOperand());
    if (!instance.placement.owners.contains(&instruction))
      return returned(instance, instruction, true);
  }
  if (operation.kind == Kind::ReadErrno)
    note(instruction, "errno was last set by a call on a secret");
  if (operation.kind == Kind::StartVarargs)
    passed(instance, instance.shape.varargsSlot(), true);
  const auto *source = find_if(operation.operands, [&](const Operand &operand) {
    return instance.color(*operand.value) && !visited.contains({&instance, operand.value});
  });
  if (source != operation.operands.end())
    secret(instance, *source->value);
  else if (cause)
    demanded(instance, slot);
  if (operation.kind == Kind::Local || operation.has(LibraryFunction::Allocates))
    note(instruction, "so " + quoted(instruction, "this object") + " lives in " +
                          program.enclaveName(instance.color(instruction)));
  else if (isa<LoadInst>(instruction))
    note(instruction, "the secret is read here");
}

Trace &Trace::hosts(const Instance &instance, const Value &value) {
  if (!instance.isHosts(value) || !isNew(instance, value))
    return *this;
  if (const auto *constant = dyn_cast<Constant>(&value)) {
    for (const GlobalValue *global : globalsIn(*constant))
      note(*global, quoted(*global, "it") + " has no color, so it is in the host");
    return *this;
  }
  if (isa<Argument>(value)) {
    passed(instance, instance.shape.slot(value), false);
    return *this;
  }
  const auto &instruction = cast<Instruction>(value);
  const Operation &operation = instance.shape.operation(instruction);
  if (const Instruction *branch = instance.choosers.lookup(&instruction);
      branch && !(instance.trust(value) & HostData))
    return note(*branch, "the host decides this branch, so it chooses the value");
  if (instance.isHostCall(instruction))
    return note(instruction, "the value comes from this host call");
  if (operation.kind == Kind::Local || operation.has(LibraryFunction::Allocates)) {
    uncoloredLocal = dyn_cast<AllocaInst>(&instruction);
    return note(instruction, "no secret is stored in " + quoted(instruction, "this object") +
                                 ", so it is in the host");
  }
  if (operation.kind == Kind::Call) {
    returned(instance, instruction, false);
    return *this;
  }
  for (const Operand &operand : operation.operands)
    if (instance.isHosts(*operand.value) && !visited.contains({&instance, operand.value}))
      return hosts(instance, *operand.value);
  if (makesHostPointer(instruction))
    note(instruction, "an integer that is cast to a pointer is a host pointer");
  return *this;
}

Trace &Trace::thrown(const Thrown &exception) {
  // The placement that first threw it may since have given way to one under the enclave's branch.
  const auto thrower = find_if(program.instances, [&](const Instance *each) {
    return &each->placement == exception.thrower;
  });
  if (thrower != program.instances.end() && (*thrower)->branchOver(*exception.at))
    branchOver(**thrower, *exception.at);
  else if (thrower != program.instances.end() && !exception.at->arg_empty())
    secret(**thrower, *exception.at->getArgOperand(0));
  return *this;
}

Trace &Trace::thrown(const Instance &instance, const CallBase &call) {
  const Thrown *caught = instance.placement.exceptions.caughtAt(call);
  if (!caught || !isNew(instance, *call.getParent()))
    return *this;
  for (const Value *argument : call.args())
    secret(instance, *argument);
  return thrown(*caught)
      .note(*caught->at, "an exception that depends on a secret is thrown here")
      .note(call, "it is caught round this call, so the call, the rest of the try block and the "
                  "handlers run under a secret branch");
}

Trace &Trace::branchOver(const Instance &instance, const Instruction &instruction) {
  if (const Instruction *branch =
          instance.placement.secretBranch[instance.shape.blockOf(instruction)]) {
    const Value &condition = conditionOf(*branch);
    secret(instance, condition);
    if (isa<CallInst>(condition) && markerOf(cast<CallInst>(condition)) == Marker::Never)
      return note(condition, "the host could run this global's destructor early, so that may do "
                             "nothing outside the enclave; make it a local of main");
    return unwindingTestOf(*branch) ? *this : note(*branch, "this branch depends on the secret");
  }
  if (instance.callers.empty() || !isNew(instance, instance.shape.function.front()))
    return *this;
  const auto &[caller, site] = instance.callers.front();
  if (caller->branchOver(*site))
    branchOver(*caller, *site);
  else if (caller->placement.exceptions.caughtAt(*site))
    return thrown(*caller, cast<CallBase>(*site));
  else
    secret(*caller, *site);
  return note(*site, "the secret decides whether " + quoted(instance.function(), "a function") +
                         " is called here");
}

} // namespace cleave
