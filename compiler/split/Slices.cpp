#include "split/Slices.h"

#include "colors/Failures.h"
#include "colors/Markers.h"
#include "split/Slicer.h"
#include "split/Tokens.h"
#include "support/Origins.h"

namespace cleave {
namespace {

bool mentionsSecret(const Instance &instance) {
  const auto isColored = [&](const Value *value) { return instance.color(*value) != noColor; };
  return instance.placement.key.branch ||
         any_of(instance.placement.labels, [](const Label &label) { return label.color; }) ||
         any_of(instance.shape.instructions, [&](const Instruction *each) {
           return instance.mirroredIn(*each) || any_of(each->operand_values(), isColored);
         });
}

/// Whether the instruction is on no path by which its function returns.
bool isOnlyOnFailure(const Instance &instance, const Instruction &instruction) {
  return isFailure(instruction) || instance.shape.isCleanup[instance.shape.blockOf(instruction)];
}

/// Tells the callers of each instance that has a property, and theirs, that they have it too.
void spreadToCallers(const Program &program, function_ref<bool(const Instance &)> has,
                     function_ref<void(const Instance &)> give, bool evenOnFailure = true) {
  SetVector<const Instance *> having;
  for (const Instance *instance : program.instances)
    if (has(*instance))
      having.insert(instance);
  for (size_t next = 0; next < having.size(); ++next) {
    give(*having[next]);
    for (const Instance::CallSite &site : having[next]->callers)
      if (evenOnFailure || !isOnlyOnFailure(*site.caller, *site.instruction))
        having.insert(site.caller);
  }
}

} // namespace

bool onlyHostKnows(const Instance &instance, const Value &value) {
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (instruction ? instance.branchOver(*instruction) : instance.placement.key.branch)
    return false;
  const Operation *operation = instruction ? &instance.shape.operation(*instruction) : nullptr;
  if (operation && operation->kind == Kind::Classify)
    return instance.isHosts(*instruction->getOperand(0));
  const Trust trust = instance.trust(value);
  if (!(trust & HostData))
    return false;
  if (!(trust & Vouched) || holdsPointer(*value.getType()))
    return true;
  if (!operation || operation->kind == Kind::Call)
    return operation && instance.isHostCall(*instruction);
  return operation->synchronizes || any_of(operation->operands, [&](const Operand &operand) {
           return holdsPointer(*operand.value->getType()) && instance.isHosts(*operand.value);
         });
}

bool isDerivedName(const Program &program, const Instance &instance, const Value &value) {
  if (!value.getType()->isPointerTy())
    return false;
  if (const auto *parameter = dyn_cast<Argument>(&value))
    return !parameter->hasByValAttr() &&
           program.entries.lookup(&instance.function()).instance != &instance;
  const auto *step = dyn_cast<GetElementPtrInst>(&value);
  return step &&
         none_of(step->indices(), [&](const Use &index) { return instance.isHosts(*index); });
}

bool synchronizesHost(const Instance &instance, const Instruction &instruction) {
  return !instance.home(instruction) &&
         (instance.shape.operation(instruction).synchronizes || instance.isHostCall(instruction));
}

bool waitsForEnclave(const Instance &instance, const Instruction &instruction) {
  const Operation &operation = instance.shape.operation(instruction);
  if (operation.kind == Kind::CopyIn)
    return instance.color(*instruction.getOperand(CopyInOperand::capacity));
  return ordersThreads(instruction, operation) && instance.color(instruction) &&
         !instance.branchOver(instruction);
}

SmallVector<Operand, 2> copiedIn(const Instance &instance, const Instruction &instruction) {
  const Operation &operation = instance.shape.operation(instruction);
  if (operation.kind == Kind::CopyIn)
    return {operation.operands[CopyInOperand::source]};
  if (operation.kind != Kind::Memory || !instance.color(instruction))
    return {};
  return filter_to_vector<2>(operation.operands, [&](const Operand &operand) {
    return readsThrough(operand.access) && instance.isHosts(*operand.value);
  });
}

Slices::Slices(const Program &program, Diagnostics &diagnostics)
    : program(program), partitions(program.colors.count() + 1),
      allCrossings(program.instances.size()) {
  for (const Instance *instance : program.instances)
    for (const Color partition : seq(partitions)) {
      const Shape &shape = instance->shape;
      slices.push_back({instance, partition, BitVector(shape.slotCount()),
                        BitVector(shape.slotCount()), BitVector(shape.blocks.size())});
    }
  summarizeInstances();

  // A token is itself something to keep, on both sides, so the two take turns.
  Slicer slicer(*this);
  slicer.close();
  while (Tokens(*this, slicer).place())
    slicer.close();

  for (const Color color : seq(1U, partitions))
    if (any_of(program.entries, [&](const auto &entry) { return starts(entry.second, color); }))
      enclaves.push_back(color);
  summarizeCrossings();
  findBlocking();
  refuseUnsplittable(diagnostics);
}

bool Slices::hasSeveralActivations() const {
  return any_of(program.entries, [&](const auto &entry) {
    return !crossings(*entry.second.instance).isColorless && !isMain(*entry.first);
  });
}

void Slices::summarizeInstances() {
  spreadToCallers(
      program,
      [](const Instance &instance) {
        return any_of(instance.shape.instructions, [&](const Instruction *each) {
          return !isOnlyOnFailure(instance, *each) &&
                 (synchronizesHost(instance, *each) || waitsForEnclave(instance, *each));
        });
      },
      [&](const Instance &instance) { allCrossings[instance.index].synchronizes = true; },
      /*evenOnFailure=*/false);

  spreadToCallers(
      program,
      [](const Instance &instance) {
        return any_of(instance.shape.instructions, [&](const Instruction *each) {
          return synchronizesHost(instance, *each) && !isAbort(*each) &&
                 !isOnlyOnFailure(instance, *each);
        });
      },
      [&](const Instance &instance) { allCrossings[instance.index].callsOut = true; },
      /*evenOnFailure=*/false);

  spreadToCallers(
      program,
      [](const Instance &instance) {
        return any_of(instance.shape.instructions, [&](const Instruction *each) {
          return instance.shape.operation(*each).kind == Kind::Branch &&
                 (instance.trust(*each) & Vouched);
        });
      },
      [&](const Instance &instance) { allCrossings[instance.index].isVouched = true; });

  bool changed = false;
  const auto giveColor = [&](const Instance &instance) {
    changed |= std::exchange(allCrossings[instance.index].isColorless, false);
  };
  const auto handsOverColor = [&](const Instance &instance) {
    return any_of(make_second_range(instance.handovers), [&](const auto &functions) {
      return any_of(functions, [&](const Function *function) {
        return !crossings(*program.entries.lookup(function).instance).isColorless;
      });
    });
  };
  spreadToCallers(program, mentionsSecret, giveColor);
  while (std::exchange(changed, false))
    spreadToCallers(program, handsOverColor, giveColor);
}

void Slices::summarizeCrossings() {
  spreadToCallers(
      program,
      [&](const Instance &instance) {
        return !crossings(instance).isColorless ||
               any_of(enclaves, [&](Color enclave) { return of(instance, enclave).live; });
      },
      [&](const Instance &instance) { allCrossings[instance.index].isPlain = false; });

  for (const Instance *instance : program.instances) {
    for (const Transfer &transfer : make_second_range(crossings(*instance).values)) {
      const bool isInput = transfer.kind == Transfer::Kind::Input;
      const Color sender = isInput ? transfer.receivers.front() : transfer.source;
      for (const Color receiver : transfer.receivers)
        if (sender != host && receiver != host && receiver != sender)
          links.insert(std::minmax(sender, receiver));
    }
  }
}

void Slices::findBlocking() {
  if (!hasSeveralActivations())
    return;
  for (const Function &function : program.module)
    if (isLibrary(function) && any_of(instructions(function), [](const Instruction &each) {
          return ordersThreads(each, describe(each));
        }))
      blocking.insert(program.colors.of(function));
  for (const Instance *instance : program.instances)
    for (const Instruction *instruction : instance->shape.instructions)
      if (ordersThreads(*instruction, instance->shape.operation(*instruction)) &&
          instance->home(*instruction))
        blocking.insert(instance->home(*instruction));
  for (const auto &[left, right] : links)
    blocking.insert_range(std::array{left, right});
}

void Slices::refuseUnsplittable(Diagnostics &diagnostics) const {
  constexpr size_t mostEnclaves = 255;
  constexpr Site mostSites = (1U << 24) - 1;
  if (enclaves.size() > mostEnclaves || lastSite > mostSites)
    diagnostics.add({.message = formatv("the program has {0} enclaves and {1} crossings; the "
                                        "limits are {2} and {3}",
                                        enclaves.size(), lastSite, mostEnclaves, mostSites)});
  for (const Instance *instance : program.instances) {
    if (crossings(*instance).isPlain)
      continue;
    for (const Instruction *instruction : instance->shape.instructions) {
      const auto *call = dyn_cast<CallBase>(instruction);
      if (call && call->isTerminator())
        diagnostics.error(*call, "code that uses secrets cannot use asm goto",
                          "move this to a function of its own");
      else if (call && call->hasFnAttr(Attribute::ReturnsTwice) && !isJumpPoint(*call))
        diagnostics.error(*call, "a call that returns twice cannot span code that uses secrets",
                          "only setjmp and sigsetjmp can; use one of them, or threads");
    }
  }
}

} // namespace cleave
