#include "check/Secrecy.h"

#include "check/Enclosed.h"
#include "check/Errno.h"
#include "colors/Failures.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"
#include "colors/OwnCopies.h"
#include "colors/Unwinding.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

bool mayHoldAddress(const Type &type) {
  return type.isPointerTy() || type.isIntegerTy(64) ||
         any_of(type.subtypes(), [](const Type *part) { return mayHoldAddress(*part); });
}

/// A large struct that is only passed, returned or copied: in C its address is never taken.
bool isStructTemporary(const Value &pointer) {
  const auto *local = dyn_cast<AllocaInst>(&pointer);
  return local && any_of(local->uses(), [](const Use &use) {
           const auto *call = dyn_cast<CallBase>(use.getUser());
           return call && call->isArgOperand(&use) &&
                  call->paramHasAttr(use.getOperandNo(), Attribute::StructRet);
         });
}

} // namespace

Placement::Placement(const Key &key, const Shape &shape)
    : key(key), shape(shape), labels(key.arguments), demands(shape.slotCount()),
      causes(shape.slotCount()), secretBranch(shape.blocks.size()),
      branchColors(shape.blocks.size(), key.branch), exceptions(shape) {
  labels.resize(shape.slotCount());
}

bool Placement::isPanickingAt(const Instruction &at) const {
  return key.isPanicking || isMarkedPanicking(at);
}

/// Takes one placement to its own fixed point.
class Secrecy::Pass {
public:
  Pass(Secrecy &secrecy, Placement &placement)
      : secrecy(secrecy), placement(placement), shape(placement.shape),
        exceptions(placement.exceptions), language(languageOf(shape.function)) {}

  bool run() {
    const auto summary = [&] {
      return std::tuple(placement.result, placement.errnoAfter, exceptions.escaping.size(),
                        exceptions.leavesByHost(placement),
                        std::vector(placement.demands.begin(),
                                    placement.demands.begin() + shape.parameterCount()));
    };
    const auto before = summary();
    do {
      changed = false;
      for (const auto &[id, block] : enumerate(shape.blocks)) {
        changed |= exceptions.reach(placement, id);
        if (exceptions.isReached(id))
          for (const Instruction &instruction : *block)
            flowForward(instruction);
      }
      changed |= exceptions.followHandlers(placement);
      for (const Instruction *instruction : reverse(shape.instructions))
        if (exceptions.isReached(shape.blockOf(*instruction)))
          flowBackward(*instruction);
      if (secrecy.readsErrno)
        followErrno();
    } while (changed);
    return summary() != before;
  }

private:
  Label labelOf(const Value &value) { return secrecy.labelOf(placement, value); }
  [[nodiscard]] Color branchOver(const Instruction &instruction) const {
    return placement.branchColors[shape.blockOf(instruction)];
  }

  void join(Label &label, const Label &other) {
    label = {label.color ? label.color : other.color,
             secrecy.targets.unite(label.targets, other.targets), label.opaque || other.opaque,
             label.address || other.address};
  }

  void raise(const Instruction &instruction, const Label &other) {
    Label &label = placement.labels[shape.slot(instruction)];
    const Label before = label;
    join(label, other);
    label.opaque &= label.color && holdsPointer(*instruction.getType());
    changed |= label != before;
  }

  void makeSecret(const Instruction &instruction, Color color, const Instruction &cause) {
    if (!labelOf(instruction).color)
      placement.causes[shape.slot(instruction)] = &cause;
    raise(instruction, {.color = color, .opaque = true});
  }

  void demandSlot(unsigned slot, Color color, const Instruction &cause) {
    if (!color || placement.demands[slot])
      return;
    placement.demands[slot] = color;
    if (!placement.labels[slot].color)
      placement.causes[slot] = &cause;
    changed = true;
  }

  void demand(const Value &value, Color color, const Instruction &cause) {
    if (isa<Instruction, Argument>(value))
      demandSlot(shape.slot(value), color, cause);
  }

  Label joinOperands(const Operation &operation) {
    Label label;
    for (const Operand &operand : operation.operands)
      join(label, labelOf(*operand.value));
    return label;
  }

  Label joinChoices(const PHINode &phi) {
    Label label;
    for (const auto &[from, value] : zip(phi.blocks(), phi.incoming_values()))
      if (exceptions.isReached(shape.id(*from)))
        join(label, labelOf(*value));
    return label;
  }

  void flowForward(const Instruction &instruction) {
    const Operation &operation = shape.operation(instruction);
    const Color branch = branchOver(instruction);
    const auto *phi = dyn_cast<PHINode>(&instruction);
    const Label inputs = phi ? joinChoices(*phi) : joinOperands(operation);
    const auto firstOf = [](std::initializer_list<Color> colors) {
      const Color *found = find_if(colors, std::identity());
      return found == colors.end() ? noColor : *found;
    };
    switch (operation.kind) {
    case Kind::Compute:
      return raise(instruction, computed(instruction, inputs));
    case Kind::Local:
      raise(instruction,
            {.color = firstOf({secrecy.colors.of(instruction), inputs.color,
                               placement.demands[shape.slot(instruction)],
                               isa<AllocaInst>(instruction) ? placement.key.branch : branch}),
             .opaque = true});
      if (!isa<AllocaInst>(instruction) && labelOf(instruction).color)
        secrecy.storeInitialValue(labelOf(instruction).color,
                                  *cast<GlobalVariable>(instruction.getOperand(0)));
      return;
    case Kind::Place:
      return raise(instruction, {.color = secrecy.colors.of(instruction), .opaque = true});
    case Kind::Threw:
      changed |= exceptions.followCall(placement, callBefore(instruction));
      return raise(instruction, {exceptions.colorAfter(callBefore(instruction))});
    case Kind::External:
      if (isFailure(instruction))
        raise(instruction, {firstOf({branch, inputs.color})});
      return;
    case Kind::Memory:
      return access(instruction, operation, inputs);
    case Kind::StartVarargs: {
      const Label &varargs = placement.labels[shape.varargsSlot()];
      raise(instruction, {firstOf({inputs.color, varargs.color, branch})});
      if (labelOf(instruction).color)
        secrecy.storeInEnclave(labelOf(instruction).color, varargs);
      return;
    }
    case Kind::ReadErrno:
      return raise(instruction,
                   {firstOf({placement.errnoBefore.lookup(&instruction).color, branch})});
    case Kind::WriteErrno:
    case Kind::CopyIn:
    case Kind::Random:
      return raise(instruction, {firstOf({inputs.color, branch})});
    case Kind::Classify:
      return raise(instruction, {inputs.color});
    case Kind::CopyOut:
      return raise(instruction, {labelOf(*instruction.getOperand(CopyOutOperand::source)).color});
    case Kind::Field:
      return raise(instruction,
                   {.color = constantOperand(instruction, FieldOperand::color), .opaque = true});
    case Kind::Declassify:
      if (markerOf(instruction) == Marker::LockStatus && branch)
        raise(instruction, {inputs.color});
      return;
    case Kind::Call:
      return call(cast<CallBase>(instruction));
    case Kind::Branch:
      if (inputs.color && !labelOf(instruction).color)
        enterRegion(instruction, inputs.color);
      return;
    case Kind::Return:
      join(placement.result, inputs);
      if (branch && !placement.key.branch && !operation.operands.empty())
        join(placement.result, {.color = branch, .opaque = true});
      return;
    case Kind::StackMark:
    case Kind::Resume:
    case Kind::Abort:
    case Kind::Mirror:
    case Kind::Jump:
      return;
    }
  }

  Label computed(const Instruction &instruction, Label label) {
    if (const auto *test = dyn_cast<CmpInst>(&instruction))
      return {isPublicNullTest(*test, label) ? noColor : label.color};
    if (isa<PtrToIntInst, PtrToAddrInst>(instruction))
      label.address = true;
    else if (instruction.getOpcode() == Instruction::Sub &&
             labelOf(*instruction.getOperand(1)).address)
      label = {label.color};
    else if (instruction.getType()->isPointerTy())
      label.address = false;
    label.opaque |= !isa<PHINode>(instruction);
    return label;
  }

  /// A test that only guards an abort stays inside, so that the host need not wait for it.
  [[nodiscard]] bool isPublicNullTest(const CmpInst &test, const Label &operands) const {
    if (!test.isEquality() || operands.opaque || branchOver(test) ||
        none_of(test.operands(), IsaPred<ConstantPointerNull>))
      return false;
    const auto *branch = test.hasOneUse() ? dyn_cast<BranchInst>(test.user_back()) : nullptr;
    return !branch || none_of(shape.successors[shape.blockOf(*branch)],
                              [&](BlockId next) { return shape.onlyAborts(next); });
  }

  void access(const Instruction &instruction, const Operation &operation, const Label &inputs) {
    const bool allocates = operation.has(LibraryFunction::Allocates);
    const Value *callback = operation.operand(Access::Callback);
    Label label{.color = inputs.color, .opaque = true};
    if (allocates) {
      // Rust tests every allocation, and the host would wait each time.
      label.opaque =
          language == Language::Rust || any_of(operation.operands, [&](const Operand &operand) {
            return operand.access != Access::Write && labelOf(*operand.value).color;
          });
      label.color = label.color ? label.color : placement.demands[shape.slot(instruction)];
    }
    if (!label.color && (allocates || callback || operation.writes() || operation.synchronizes))
      label.color = branchOver(instruction);
    if (mayHoldAddress(*instruction.getType())) {
      label.targets = isa<LoadInst>(instruction)
                          ? secrecy.targets.loadedFrom(inputs.targets, cast<LoadInst>(instruction))
                          : inputs.targets;
      label.address = label.color && secrecy.stored[label.color].address &&
                      !instruction.getType()->isPointerTy();
    }
    raise(instruction, label);
    if (label.color && operation.writes() && !callback)
      secrecy.storeInEnclave(label.color, inputs);
    if (label.color && callback)
      callBack(instruction, *callback, label.color);
    if (operation.has(LibraryFunction::Colored))
      callFromLibrary(instruction, label.color);
  }

  /// A colored library may call any function of the program that its enclave has an address of.
  void callFromLibrary(const Instruction &instruction, Color color) {
    SmallVector<Placement *, 1> callees;
    for (const Function *function : secrecy.targets.functionsBehind(secrecy.stored[color].targets))
      if (!function->isDeclaration() && !isLibrary(*function)) {
        const Label any{.color = color, .opaque = true, .address = true};
        callees.push_back(
            &specialize({function, std::vector(function->arg_size() + 1, any), color, color}));
        secrecy.storeInEnclave(color, callees.back()->result);
      }
    placement.callees[&instruction] = callees;
  }

  /// The functions that a call through `pointer` may run, unless the host chose the pointer.
  SmallVector<const Function *> candidates(const Value &pointer,
                                           function_ref<bool(const FunctionType &)> fits) {
    const Label label = labelOf(pointer);
    SmallSetVector<const Function *, 4> functions;
    functions.insert_range(secrecy.targets.functionsIn(label.targets));
    if (label.color)
      functions.insert_range(secrecy.targets.functionsBehind(secrecy.stored[label.color].targets,
                                                             dyn_cast<LoadInst>(&pointer)));
    SmallVector<const Function *> result;
    for (const Function *function : functions)
      if (const Function *body =
              function->isDeclaration() || isLibrary(*function) ? thunkFor(*function) : function;
          body && fits(*body->getFunctionType()))
        result.push_back(body);
    return result;
  }

  Placement &specialize(const Placement::Key &key) {
    return secrecy.placements.get(key, &placement, secrecy.shapes.of(*key.function));
  }

  void callBack(const Instruction &instruction, const Value &pointer, Color color) {
    const Label element{.color = color, .opaque = true};
    SmallVector<Placement *, 1> callees;
    // It is an exception's destructor, or else a comparison.
    const bool destroys = shape.operation(instruction).has(LibraryFunction::OfExceptions);
    std::vector<Label> arguments(destroys ? 1 : 2, element);
    arguments.emplace_back();
    for (const Function *function : candidates(pointer, [&](const FunctionType &type) {
           return type.getNumParams() + 1 == arguments.size() &&
                  all_of(type.params(), IsaPred<PointerType>) &&
                  (destroys || type.getReturnType()->isIntegerTy(32));
         }))
      callees.push_back(&specialize({function, arguments, noColor, color}));
    placement.callees[&instruction] = callees;
  }

  /// The enclave that must run all of a call, for a reason other than a branch over it.
  Color ownerOf(const CallBase &site) {
    if (const Color chooser = labelOf(*site.getCalledOperand()).color)
      return chooser;
    if (const Thrown *caught = exceptions.caughtAt(site))
      return caught->color;
    if (secrecy.enclosed.contains(site.getCalledFunction()))
      for (const Value *argument : site.args())
        if (argument->getType()->isPointerTy() && labelOf(*argument).color)
          return labelOf(*argument).color;
    return noColor;
  }

  void call(const CallBase &site) {
    const Color owner = ownerOf(site);
    if (owner)
      changed |= placement.owners.try_emplace(&site, owner).second;
    SmallVector<Placement *, 1> callees;
    for (const Function *function : candidates(*site.getCalledOperand(), [&](const auto &type) {
           return &type == site.getFunctionType();
         })) {
      const Shape &target = secrecy.shapes.of(*function);
      Placement::Key key{function, std::vector<Label>(target.parameterCount())};
      for (const Use &argument : site.args())
        join(key.arguments[target.parameterFor(argument.getOperandNo())], labelOf(*argument));
      key.resultDemand = placement.demands[shape.slot(site)];
      key.branch = branchOver(site) ? branchOver(site) : owner;
      key.isPanicking = placement.isPanickingAt(site) && secrecy.panicCounters.contains(function);
      key.isCaught = placement.key.isCaught || exceptions.caughtAt(site);
      if (secrecy.errnoReaders.contains(function))
        key.errnoColor = placement.errnoBefore.lookup(&site).color;

      Placement &callee = *callees.emplace_back(&specialize(key));
      raise(site, callee.result);
      for (const Use &argument : site.args())
        if (mayHoldAddress(*argument->getType()) || language != Language::C)
          demand(*argument, callee.demands[target.parameterFor(argument.getOperandNo())], site);
    }
    if (owner)
      raise(site, {.color = owner, .opaque = true});
    placement.callees[&site] = callees;
  }

  void enterRegion(const Instruction &branch, Color color) {
    raise(branch, {color});
    const BlockId block = shape.blockOf(branch);
    const Region &region = shape.region(block);
    for (const BlockId inside : region.blocks)
      if (!placement.branchColors[inside]) {
        placement.branchColors[inside] = color;
        placement.secretBranch[inside] = &branch;
      }
    const Influence &influence = shape.influence(block);
    for (const PHINode *phi : concat<const PHINode *const>(influence.chosen, influence.carried))
      makeSecret(*phi, color, branch);
    for (const Instruction *output : region.outputs)
      if (shape.operation(*output).kind != Kind::StackMark)
        makeSecret(*output, color, branch);
  }

  void flowBackward(const Instruction &instruction) {
    const Operation &operation = shape.operation(instruction);
    const Color color = labelOf(instruction).color;
    const Color wanted = placement.demands[shape.slot(instruction)];
    if (language != Language::C)
      demandWhatIsRead(instruction, operation, wanted);
    switch (operation.kind) {
    case Kind::Compute:
      return demandOperands(instruction,
                            holdsPointer(*instruction.getType()) && color ? color : wanted);
    case Kind::Memory:
      return demandAccessed(instruction, operation, color, wanted);
    case Kind::StartVarargs:
      demandSlot(shape.varargsSlot(), color, instruction);
      return demand(*instruction.getOperand(0), color, instruction);
    case Kind::Place:
    case Kind::CopyIn:
    case Kind::Random:
      return demand(*instruction.getOperand(0), color, instruction);
    case Kind::Return:
      if (!operation.operands.empty())
        demand(*instruction.getOperand(0), placement.key.resultDemand, instruction);
      return;
    default:
      return;
    }
  }

  /// In relaxed mode an enclave can use the host's values as they are, but not its memory.
  void demandWhatIsRead(const Instruction &instruction, const Operation &operation, Color wanted) {
    const Color branch = branchOver(instruction);
    const Color home = branch ? branch : labelOf(instruction).color;
    const bool isStrict = secrecy.mode == Mode::Hardened;
    if (operation.kind == Kind::Call) {
      const Color passed = branch ? branch : joinOperands(operation).color;
      return demand(*cast<CallBase>(instruction).getCalledOperand(), passed, instruction);
    }
    if (operation.kind == Kind::CopyIn && isStrict)
      return demand(*instruction.getOperand(CopyInOperand::capacity), home, instruction);
    if (!is_contained({Kind::Compute, Kind::Memory, Kind::Random}, operation.kind))
      return;
    for (const auto &[index, operand] : enumerate(operation.operands))
      if (!isa<SelectInst>(instruction) || index > 0)
        demand(*operand.value,
               home && (isStrict || (branch && readsThrough(operand.access))) ? home : wanted,
               instruction);
  }

  void demandOperands(const Instruction &instruction, Color wanted) {
    // An address that is computed as an integer leads back to its object through integers.
    const bool throughIntegers = isa<IntToPtrInst>(instruction) || labelOf(instruction).address;
    const Color color = labelOf(instruction).color;
    for (const Value *operand : instruction.operand_values()) {
      if (holdsPointer(*operand->getType()) || (throughIntegers && labelOf(*operand).address))
        demand(*operand, wanted, instruction);
      // Nested choices are one choice: secret if any of its alternatives is.
      const auto *inner = dyn_cast<PHINode>(operand);
      if (color && isa<PHINode>(instruction) && operand->hasOneUse() && !labelOf(*operand).color &&
          (isa<SelectInst>(operand) || (inner && inner->getNumIncomingValues() > 1)))
        makeSecret(*cast<Instruction>(operand), color, instruction);
    }
  }

  void demandAccessed(const Instruction &instruction, const Operation &operation, Color color,
                      Color wanted) {
    if (!operation.library || operation.has(LibraryFunction::PointsIntoFirst))
      if (!operation.operands.empty() && holdsPointer(*instruction.getType()))
        demand(*operation.operands.front().value, wanted, instruction);
    for (const auto &[value, access] : operation.operands) {
      const bool isStored =
          access == Access::Value && (holdsPointer(*value->getType()) || labelOf(*value).address);
      const bool isTemporary = operation.has(LibraryFunction::Copies) && isStructTemporary(*value);
      if (access == Access::Write || isStored || isTemporary)
        demand(*value, color, instruction);
    }
  }

  ErrnoState errnoAfter(const Instruction &instruction, const ErrnoState &before) {
    const Operation &operation = shape.operation(instruction);
    const Color color = labelOf(instruction).color;
    if (operation.kind == Kind::WriteErrno)
      return {color, !color && !isa<Constant>(instruction.getOperand(0))};
    if (operation.has(LibraryFunction::SetsErrno)) {
      const Color home = color ? color : branchOver(instruction);
      return {home, !home};
    }
    if (operation.kind != Kind::Call)
      return operation.kind == Kind::External ? ErrnoState{.byHost = true} : before;
    const auto callees = placement.callees.lookup(&instruction);
    ErrnoState after{.byHost = callees.empty()};
    for (const Placement *callee : callees) {
      after.join({callee->errnoAfter.color, callee->errnoAfter.byHost});
      if (callee->errnoAfter.byCaller)
        after.join(before);
    }
    return after;
  }

  /// Starts afresh each time, because a call stops being the host's once it has a color.
  void followErrno() {
    std::vector<ErrnoState> atStart(shape.blocks.size());
    atStart[0] = {.color = placement.key.errnoColor, .byCaller = true};
    const size_t known = placement.errnoBefore.size();
    placement.errnoBefore.clear();
    for (bool again = true; std::exchange(again, false);)
      for (const auto &[id, block] : enumerate(shape.blocks)) {
        ErrnoState state = atStart[id];
        for (const Instruction &instruction : *block) {
          const Kind kind = shape.operation(instruction).kind;
          if (state.color && (kind == Kind::ReadErrno || kind == Kind::Call))
            placement.errnoBefore[&instruction] = state;
          if (kind == Kind::Return)
            placement.errnoAfter = state;
          state = errnoAfter(instruction, state);
        }
        for (const BlockId next : shape.successors[id]) {
          const ErrnoState before = atStart[next];
          atStart[next].join(state);
          again |= next <= id && atStart[next] != before;
        }
      }
    changed |= placement.errnoBefore.size() > known;
  }

  Secrecy &secrecy;
  Placement &placement;
  const Shape &shape;
  Exceptions &exceptions;
  const Language language;
  bool changed = false;
};

Secrecy::Secrecy(const Module &module, const Colors &colors, Mode mode, Shapes &shapes,
                 Targets &targets)
    : colors(colors), mode(mode), enclosed(findEnclosed(module, colors)),
      panicCounters(findPanicCounters(module)), readsErrno(module.getFunction("__errno_location")),
      errnoReaders(findErrnoReaders(module)), shapes(shapes), targets(targets),
      placements([this](Placement &placement) { return Pass(*this, placement).run(); }),
      stored(colors.count() + 1) {
  for (const Function &function : module)
    if (isLibrary(function))
      for (const GlobalValue *global : mentionedBy(function))
        storeInEnclave(colors.of(function), {.targets = targets.of(*global), .address = true});
  for (const GlobalVariable &global : module.globals())
    if (colors.of(global))
      storeInitialValue(colors.of(global), global);
}

void Secrecy::storeInitialValue(Color enclave, const GlobalVariable &global) {
  if (global.hasInitializer())
    storeInEnclave(enclave, {.targets = targets.of(*global.getInitializer())});
}

const Shape &Secrecy::shapeOf(const Placement &placement) {
  return shapes.of(placement.shape.function, placement.exceptions.outcomes(placement));
}

void Secrecy::storeInEnclave(Color enclave, const Label &label) {
  Label &held = stored[enclave];
  const Label before = held;
  held.targets = targets.unite(held.targets, label.targets);
  held.address |= label.address;
  if (held != before)
    for (Placement *placement : placements.all())
      placements.invalidate(*placement);
}

Label Secrecy::labelOf(const Placement &placement, const Value &value) {
  if (isa<Instruction, Argument>(value))
    return placement.labels[placement.shape.slot(value)];
  const auto *constant = dyn_cast<Constant>(&value);
  if (!constant || isa<ConstantData>(constant))
    return {};
  const auto [entry, isNew] = constants.try_emplace(constant);
  Label &label = entry->second;
  if (isNew) {
    label.targets = targets.of(*constant);
    for (const GlobalValue *global : globalsIn(*constant)) {
      label.color = std::max(label.color, colors.of(*global));
      label.address = !constant->getType()->isPointerTy();
    }
    label.opaque = label.color != noColor;
  }
  return label;
}

Placement &Secrecy::asEntry(const Function &function) {
  const Shape &shape = shapes.of(function);
  return placements.get({&function, std::vector<Label>(shape.parameterCount())}, nullptr, shape);
}

/// A buffer that is only filled by `cleave_classify_bytes` or `cleave_random` belongs in an
/// enclave. It goes to the only one that the program, or else the function, works with.
bool Secrecy::placeUndecidedInputs() {
  bool placed = false;
  for (Placement *placement : placements.all())
    for (const Instruction *instruction : placement->shape.instructions) {
      const Kind kind = placement->shape.operation(*instruction).kind;
      if ((kind != Kind::CopyIn && kind != Kind::Random) || labelOf(*placement, *instruction).color)
        continue;
      SmallSetVector<Color, 2> used;
      for (const Instruction *other : placement->shape.instructions)
        for (const Value *operand : other->operand_values())
          used.insert(labelOf(*placement, *operand).color);
      used.remove(noColor);
      if (colors.count() != 1 && used.size() != 1)
        continue;
      placement->labels[placement->shape.slot(*instruction)].color = used.empty() ? 1 : used[0];
      placements.invalidate(*placement);
      placed = true;
    }
  return placed;
}

void Secrecy::settle() {
  placements.settle();
  while (placeUndecidedInputs())
    placements.settle();
}

} // namespace cleave
