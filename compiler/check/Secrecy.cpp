#include "check/Secrecy.h"

#include "colors/Markers.h"
#include "colors/Normalize.h"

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
      branchColors(shape.blocks.size(), key.branch) {
  labels.resize(shape.slotCount());
}

/// Takes one placement to its own fixed point.
class Secrecy::Pass {
public:
  Pass(Secrecy &secrecy, Placement &placement)
      : secrecy(secrecy), placement(placement), shape(placement.shape) {}

  bool run() {
    const auto summary = [&] {
      return std::tuple(placement.result, placement.errnoAfter,
                        std::vector(placement.demands.begin(),
                                    placement.demands.begin() + shape.parameterCount()));
    };
    const auto before = summary();
    do {
      changed = false;
      for (const Instruction *instruction : shape.instructions)
        flowForward(*instruction);
      for (const Instruction *instruction : reverse(shape.instructions))
        flowBackward(*instruction);
      if (!secrecy.errnoReaders.empty())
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

  void flowForward(const Instruction &instruction) {
    const Operation &operation = shape.operation(instruction);
    const Color branch = branchOver(instruction);
    const Label inputs = joinOperands(operation);
    const auto firstOf = [](std::initializer_list<Color> colors) {
      const Color *found = find_if(colors, std::identity());
      return found == colors.end() ? noColor : *found;
    };
    switch (operation.kind) {
    case Kind::Compute:
      return raise(instruction, computed(instruction, inputs));
    case Kind::Local:
      return raise(instruction, {.color = firstOf({secrecy.colors.of(instruction), inputs.color,
                                                   placement.demands[shape.slot(instruction)],
                                                   placement.key.branch}),
                                 .opaque = true});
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
      return raise(instruction, {placement.errnoBefore.lookup(&instruction).color});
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
    case Kind::External:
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
      label.opaque = any_of(operation.operands, [&](const Operand &operand) {
        return operand.access != Access::Write && labelOf(*operand.value).color;
      });
      label.color = label.color ? label.color : placement.demands[shape.slot(instruction)];
    }
    if (!label.color && (allocates || callback || operation.writes() || operation.synchronizes))
      label.color = branchOver(instruction);
    if (mayHoldAddress(*instruction.getType())) {
      label.targets = isa<LoadInst>(instruction)
                          ? secrecy.targets.loadedFrom(inputs.targets, *instruction.getOperand(0))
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
      functions.insert_range(secrecy.targets.functionsBehind(secrecy.stored[label.color].targets));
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
    for (const Function *function : candidates(pointer, [](const FunctionType &type) {
           return type.getNumParams() == 2 && all_of(type.params(), IsaPred<PointerType>) &&
                  type.getReturnType()->isIntegerTy(32);
         }))
      callees.push_back(&specialize({function, {element, element, {}}, noColor, color}));
    placement.callees[&instruction] = callees;
  }

  void call(const CallBase &site) {
    const Color chooser = labelOf(*site.getCalledOperand()).color;
    SmallVector<Placement *, 1> callees;
    for (const Function *function : candidates(*site.getCalledOperand(), [&](const auto &type) {
           return &type == site.getFunctionType();
         })) {
      const Shape &target = secrecy.shapes.of(*function);
      Placement::Key key{function, std::vector<Label>(target.parameterCount())};
      for (const Use &argument : site.args())
        join(key.arguments[target.parameterFor(argument.getOperandNo())], labelOf(*argument));
      key.resultDemand = placement.demands[shape.slot(site)];
      key.branch = branchOver(site) ? branchOver(site) : chooser;
      if (secrecy.errnoReaders.contains(function))
        key.errnoColor = placement.errnoBefore.lookup(&site).color;

      Placement &callee = *callees.emplace_back(&specialize(key));
      raise(site, callee.result);
      for (const Use &argument : site.args())
        if (mayHoldAddress(*argument->getType()))
          demand(*argument, callee.demands[target.parameterFor(argument.getOperandNo())], site);
    }
    if (chooser)
      raise(site, {.color = chooser, .opaque = true});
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
    switch (operation.kind) {
    case Kind::Compute:
      return demandOperands(instruction,
                            holdsPointer(*instruction.getType()) && color ? color : wanted);
    case Kind::Memory:
      return demandAccessed(instruction, operation, color, wanted);
    case Kind::StartVarargs:
      demandSlot(shape.varargsSlot(), color, instruction);
      return demand(*instruction.getOperand(0), color, instruction);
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
  bool changed = false;
};

Secrecy::Secrecy(const Module &module, const Colors &colors, Shapes &shapes, Targets &targets)
    : colors(colors), shapes(shapes), targets(targets),
      placements([this](Placement &placement) { return Pass(*this, placement).run(); }),
      stored(colors.count() + 1) {
  findErrnoReaders(module);
  for (const Function &function : module)
    if (isLibrary(function))
      for (const GlobalValue *global : mentionedBy(function))
        storeInEnclave(colors.of(function), {.targets = targets.of(*global), .address = true});
  for (const GlobalVariable &global : module.globals())
    if (colors.of(global) && global.hasInitializer())
      storeInEnclave(colors.of(global), {.targets = targets.of(*global.getInitializer())});
}

/// Those that read `errno`, and their callers.
void Secrecy::findErrnoReaders(const Module &module) {
  const Function *location = module.getFunction("__errno_location");
  if (!location)
    return;
  SetVector<const Function *> readers;
  for (const User *address : location->users())
    if (isa<CallBase>(address) && any_of(address->users(), IsaPred<LoadInst>))
      readers.insert(cast<Instruction>(address)->getFunction());
  for (size_t next = 0; next < readers.size(); ++next)
    for (const User *user : readers[next]->users())
      if (const auto *call = dyn_cast<CallBase>(user))
        readers.insert(call->getFunction());
  errnoReaders.insert_range(readers);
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
