#include "check/Trust.h"

#include "check/Counters.h"
#include "colors/Markers.h"
#include "colors/Normalize.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

namespace cleave {
namespace {

/// Rust points to nothing with a small number, and keeps an enum's tag in a pointer as a large one.
bool isNoAddress(const Constant &pointer) {
  constexpr int64_t lowestAddress = 1 << 16;
  const auto *number = Operator::getOpcode(&pointer) == Instruction::IntToPtr
                           ? dyn_cast<ConstantInt>(pointer.getOperand(0))
                           : nullptr;
  return number && number->getValue().slt(lowestAddress);
}

Trust trustOfConstant(const Constant &constant, const Colors &colors) {
  if (isa<ConstantData>(constant) || isNoAddress(constant))
    return 0;
  if (const auto *variable = dyn_cast<GlobalVariable>(&constant))
    return colors.isHost(*variable) ? HostData : 0;
  if (const auto *function = dyn_cast<Function>(&constant))
    return function->isDeclaration() && !libraryFunction(*function) ? HostData : 0;
  if (isa<GlobalValue, BlockAddress>(constant) ||
      (Operator::getOpcode(&constant) == Instruction::IntToPtr && globalsIn(constant).empty()))
    return HostData;
  Trust trust = 0;
  for (const Value *part : constant.operand_values())
    trust |= trustOfConstant(*cast<Constant>(part), colors);
  return trust;
}

/// Whether the host can steer the result anywhere by its choice of one operand.
bool isSteeredByEitherOperand(const Instruction &instruction) {
  const auto *test = dyn_cast<ICmpInst>(&instruction);
  return (test && test->isEquality()) ||
         is_contained({Instruction::Add, Instruction::Sub, Instruction::Xor},
                      instruction.getOpcode());
}

bool isOnlyHostData(Trust trust) { return (trust & HostData) && !(trust & Vouched); }

} // namespace

Instance::Instance(const Key &key, Secrecy &secrecy, const Colors &colors)
    : placement(*key.placement), shape(secrecy.shapeOf(placement)), trusts(key.arguments),
      secrecy(secrecy), colors(colors) {
  trusts.resize(shape.slotCount());
}

Trust Instance::trust(const Value &value) const {
  if (color(value))
    return 0;
  if (const auto *constant = dyn_cast<Constant>(&value))
    return trustOfConstant(*constant, colors);
  return isa<Instruction, Argument>(value) ? trusts[shape.slot(value)] : 0;
}

Color Instance::releaser(const Instruction &at) const {
  if (shape.operation(at).kind == Kind::Declassify && !color(at))
    return color(*at.getOperand(0));
  if (isa<ICmpInst>(at) && !color(at))
    return std::max(color(*at.getOperand(0)), color(*at.getOperand(1)));
  return noColor;
}

Color Instance::mirroredIn(const Instruction &at) const {
  return shape.operation(at).kind == Kind::Mirror && !branchOver(at) &&
                 (trust(*at.getOperand(MirrorOperand::destination)) & HostData)
             ? constantOperand(at, MirrorOperand::color)
             : noColor;
}

bool Instance::isHostCall(const Instruction &at) const {
  const Operation &operation = shape.operation(at);
  if (operation.kind == Kind::Call) {
    const Value &pointer = *cast<CallBase>(at).getCalledOperand();
    const bool hasAnotherType = label(pointer).targets && placement.callees.at(&at).empty();
    return isHosts(pointer) || (hasAnotherType && !home(at));
  }
  return operation.kind == Kind::External || (operation.operand(Access::Callback) && !color(at));
}

ArrayRef<Instance *> Instance::calleesOf(const Instruction &at) const {
  const auto found = callees.find(&at);
  return found == callees.end() ? ArrayRef<Instance *>() : found->second;
}

/// Takes one instance to its own fixed point.
class Trusts::Pass {
public:
  Pass(Trusts &trusts, Instance &instance)
      : trusts(trusts), instance(instance), shape(instance.shape) {}

  bool run() {
    const Trust before = instance.result;
    do {
      changed = false;
      for (const Instruction *instruction : shape.instructions) {
        raise(*instruction, transfer(*instruction));
        if (instruction->isTerminator() && shape.successors[shape.blockOf(*instruction)].size() > 1)
          influence(*instruction);
      }
    } while (changed);
    return instance.result != before;
  }

private:
  void raise(const Instruction &instruction, Trust more) {
    Trust &trust = instance.trusts[shape.slot(instruction)];
    changed |= (trust | more) != trust;
    trust |= more;
  }

  Trust transfer(const Instruction &instruction) {
    const Operation &operation = shape.operation(instruction);
    if (instance.isHostCall(instruction)) {
      instance.callees.erase(&instruction);
      return HostData;
    }
    const Trust called = callAll(instruction);
    Trust inputs = 0;
    for (const Operand &operand : operation.operands)
      inputs |= instance.trust(*operand.value);
    if (instance.releaser(instruction))
      return Released;
    switch (operation.kind) {
    case Kind::Compute:
      return computed(instruction, operation, inputs);
    case Kind::Memory:
      return accessed(instruction, operation, inputs);
    case Kind::Call:
      return called | instance.trust(*cast<CallBase>(instruction).getCalledOperand());
    case Kind::Classify:
      return inputs & Hosts ? Trust{Classified} : inputs;
    case Kind::Local:
    case Kind::Threw:
    case Kind::ReadErrno:
      return HostData;
    case Kind::Return:
      instance.result |= inputs;
      return 0;
    case Kind::Declassify:
    case Kind::Branch:
      return inputs;
    default:
      return 0;
    }
  }

  Trust computed(const Instruction &instruction, const Operation &operation, Trust inputs) {
    if (makesHostPointer(instruction) && !instance.label(*instruction.getOperand(0)).address)
      return HostData;
    if (const auto *choice = dyn_cast<SelectInst>(&instruction))
      return chosenBy(instance.trust(*choice->getCondition())) |
             instance.trust(*choice->getTrueValue()) | instance.trust(*choice->getFalseValue());
    // An address means nothing outside the host, so no enclave redoes what is computed from one.
    const auto decidesAlone = [&](const Operand &operand) {
      const Trust trust = instance.trust(*operand.value);
      return ((trust & HostData) && holdsPointer(*operand.value->getType())) ||
             (isOnlyHostData(trust) && isSteeredByEitherOperand(instruction));
    };
    if (any_of(operation.operands, decidesAlone) ||
        ((inputs & HostData) && holdsPointer(*instruction.getType())))
      return HostData;
    return inputs;
  }

  Trust accessed(const Instruction &instruction, const Operation &operation, Trust inputs) {
    const bool touchesHost = any_of(operation.operands, [&](const Operand &operand) {
      return readsThrough(operand.access) && instance.isHosts(*operand.value);
    });
    const bool isHostAssembly = operation.synchronizes && !isa<LoadInst>(instruction);
    const bool writesHost = any_of(operation.operands, [](const Operand &operand) {
      return operand.access == Access::Write && !isa<ConstantPointerNull>(operand.value);
    });
    if (touchesHost || writesHost || isHostAssembly || operation.has(LibraryFunction::Allocates))
      return HostData;
    return computed(instruction, operation, inputs);
  }

  Trust callAll(const Instruction &instruction) {
    const auto placements = instance.placement.callees.find(&instruction);
    if (placements == instance.placement.callees.end() ||
        shape.operation(instruction).kind == Kind::Abort)
      return 0;
    const bool passesArguments = shape.operation(instruction).kind == Kind::Call;
    SmallVector<Instance *, 1> callees;
    Trust result = 0;
    for (const Placement *placement : placements->second) {
      Instance::Key key{placement, std::vector<Trust>(placement->shape.parameterCount())};
      if (passesArguments)
        for (const Use &argument : cast<CallBase>(instruction).args())
          key.arguments[placement->shape.parameterFor(argument.getOperandNo())] |=
              instance.trust(*argument) | carried(argument, placement->shape.function);
      callees.push_back(&trusts.instances.get(key, &instance, trusts.secrecy, trusts.colors));
      result |= callees.back()->result;
    }
    instance.callees[&instruction] = callees;
    return result;
  }

  /// A recursion that only the host ends is a loop that the host controls.
  Trust carried(const Use &argument, const Function &callee) {
    const unsigned recursion = trusts.recursions.lookup(&callee);
    if (!recursion || recursion != trusts.recursions.lookup(&shape.function) ||
        instance.color(*argument) || !isSteppedParameter(*argument))
      return 0;
    const auto &call = cast<CallBase>(*argument.getUser());
    const Instruction *limit =
        hostLimitOf(call, shape, [&](const Value &value) { return !instance.isHosts(value); });
    if (limit)
      instance.repeaters[&call] = limit;
    return limit ? HostChoice : 0;
  }

  static Trust chosenBy(Trust condition) {
    return (condition & Hosts ? HostChoice : 0) | (condition & Vouched);
  }

  void influence(const Instruction &branch) {
    // A call that may jump or throw goes where the host says.
    const Trust choice = chosenBy(isa<CallBase>(branch) ? Trust{HostData} : instance.trust(branch));
    if (!choice)
      return;
    const auto decide = [&](const PHINode &phi, Trust trust) {
      if (trust & HostChoice)
        instance.choosers.try_emplace(&phi, &branch);
      const bool isHostData = instance.trust(phi) & HostData;
      if (isHostData && (holdsPointer(*phi.getType()) ||
                         all_of(phi.incoming_values(), [&](const Value *incoming) {
                           return isOnlyHostData(instance.trust(*incoming));
                         })))
        return;
      raise(phi, trust);
    };
    const auto isFree = [&](const Value &value) { return !instance.isHosts(value); };
    const Influence &influence = shape.influence(shape.blockOf(branch));
    for (const PHINode *phi : influence.chosen)
      decide(*phi, choice);
    for (const PHINode *phi : influence.carried) {
      const bool staysFree = isFree(*phi) && isBoundedCounter(*phi, shape, isFree);
      decide(*phi, staysFree ? choice & Vouched : choice);
    }
  }

  Trusts &trusts;
  Instance &instance;
  const Shape &shape;
  bool changed = false;
};

Trusts::Trusts(const Module &module, Secrecy &secrecy, const Colors &colors)
    : secrecy(secrecy), colors(colors),
      instances([this](Instance &instance) { return Pass(*this, instance).run(); }) {
  CallGraph calls(const_cast<Module &>(module));
  unsigned number = 0;
  for (auto component = scc_begin(&calls); !component.isAtEnd(); ++component) {
    ++number;
    for (const CallGraphNode *node : *component)
      recursions[node->getFunction()] = number;
  }
}

Instance &Trusts::asEntry(const Function &function) {
  const Placement &placement = secrecy.asEntry(function);
  Instance &instance =
      instances.get({&placement, std::vector<Trust>(placement.shape.parameterCount(), HostData)},
                    nullptr, secrecy, colors);
  instances.settle();
  return instance;
}

} // namespace cleave
