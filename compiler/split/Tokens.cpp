#include "split/Tokens.h"

#include "colors/Markers.h"

namespace cleave {
namespace {

/// Whether the jump leads to secret-dependent code of the slice, inside which no token can be sent.
bool entersRegion(const Slice &slice, const Instruction &jump) {
  const Instance &instance = *slice.instance;
  const Shape &shape = instance.shape;
  const auto isSecret = [&](BlockId block) {
    const Instruction &first = shape.blocks[block]->front();
    return instance.branchOver(block) == slice.partition ||
           (first.isTerminator() && instance.color(first) == slice.partition);
  };
  const BlockId block = shape.blockOf(jump);
  const BlockId target = slice.routes[block].block;
  return target != Route::nowhere && isSecret(shape.successors[block].front()) && isSecret(target);
}

/// Whether the slice skips a branch on whose other side the host never comes back.
bool skipsAnExit(const Slice &slice, const Instruction &branch) {
  const Shape &shape = slice.instance->shape;
  return !slice.isRun(branch) && !slice.instance->color(branch) &&
         any_of(shape.successors[shape.blockOf(branch)],
                [&](BlockId next) { return !slice.kept[next] && slice.routes[next] == Route{}; });
}

} // namespace

bool Tokens::isEffect(const Slice &slice, const Instruction &instruction) const {
  const Instance &instance = *slice.instance;
  const Crossings &crossings = slices.crossings(instance);
  if (slice.opens.contains(&instruction))
    return true;
  if (const auto *found = crossings.values.find(&instruction);
      found != crossings.values.end() && found->second.kind == Transfer::Kind::Release)
    return found->second.source == slice.partition ||
           found->second.receivers.contains(slice.partition);
  const Kind kind = instance.shape.operation(instruction).kind;
  if (kind == Kind::Jump)
    return entersRegion(slice, instruction);
  if (!slice.isRun(instruction))
    return false;
  switch (kind) {
  case Kind::Compute:
    return instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1));
  case Kind::Call:
    return any_of(instance.calleesOf(instruction), [&](const Instance *callee) {
      return callee->placement.key.branch || slices.of(*callee, slice.partition).needsToken;
    });
  case Kind::CopyIn:
    return !fitsCapacity(cast<CallBase>(instruction));
  case Kind::Memory:
    return instance.color(instruction) && !crossings.bytes.contains(&instruction);
  case Kind::Abort:
    return instance.color(instruction);
  case Kind::Return:
    return !slice.jumpPoints.empty();
  case Kind::CopyOut:
  case Kind::Random:
  case Kind::Field:
  case Kind::Mirror:
    return true;
  default:
    return false;
  }
}

Tokens::State Tokens::afterTransfer(const Slice &slice, const Value &value, State state) const {
  const auto &values = slices.crossings(*slice.instance).values;
  const auto *found = values.find(&value);
  if (found == values.end() || !found->second.receivers.contains(slice.partition))
    return state;
  return found->second.isDeferred(value) ? MayBeAhead : InStep;
}

Tokens::State Tokens::after(const Slice &slice, const Instruction &instruction, State state) {
  const Instance &instance = *slice.instance;
  if (synchronizesHost(instance, instruction))
    return MayBeAhead;
  // If the others had run on to a link by then, all could wait for each other.
  if (waitsForEnclave(instance, instruction) && instance.color(instruction) != slice.partition)
    return MayBeAhead;
  if (instance.shape.operation(instruction).kind == Kind::Branch)
    return skipsAnExit(slice, instruction) ? State{MayBeAhead} : state;
  if (slice.isRun(instruction) && slices.crossings(instance).bytes.contains(&instruction))
    return InStep;
  const ArrayRef<Instance *> callees = instance.calleesOf(instruction);
  State result = callees.empty() ? state : 0;
  for (const Instance *callee : callees) {
    const Crossings &crossings = slices.crossings(*callee);
    const Slice &inner = slices.of(*callee, slice.partition);
    State atReturn = crossings.synchronizes ? MayBeAhead : AsOnEntry;
    // The host may run a colorless function as it was written, and then flushes before the call.
    if (slice.isRun(instruction) && !callee->placement.key.branch &&
        (inner.live || !crossings.callsOut))
      atReturn = flows.find(&inner)->second.atReturn;
    result |= (atReturn & ~AsOnEntry) | (atReturn & AsOnEntry ? state : 0);
  }
  return result;
}

/// An effect leaves the enclave in step: if it was not, the effect is about to get a token.
Tokens::State Tokens::through(const Slice &slice, BlockId block, State state,
                              function_ref<void(const Instruction &, State)> atEffect) {
  const Instance &instance = *slice.instance;
  if (instance.branchOver(block) || !instance.shape.mayRun(block))
    return state;
  if (block == 0)
    for (const Value *value : make_first_range(slices.crossings(instance).values))
      if (isa<Argument>(value))
        state = afterTransfer(slice, *value, state);
  for (const Instruction &instruction : *instance.shape.blocks[block]) {
    // A colored atomic or lock also orders the host's own memory.
    if (ordersAtomics && ordersThreads(instruction, instance.shape.operation(instruction)) &&
        slice.isRun(instruction))
      state = MayBeAhead;
    if (slice.tokens.contains(&instruction))
      state = InStep;
    if (isEffect(slice, instruction))
      atEffect(instruction, std::exchange(state, InStep));
    state = afterTransfer(slice, instruction, after(slice, instruction, state));
  }
  return state;
}

/// Says whether what callers see has changed.
bool Tokens::solve(Slice &slice) {
  const Shape &shape = slice.instance->shape;
  Flow &flow = flows.find(&slice)->second;
  const auto before = std::pair(flow.atReturn, slice.needsToken);
  flow.atStart.assign(shape.blocks.size(), 0);
  flow.atEnd = flow.atStart;
  flow.atStart[0] = AsOnEntry;
  for (bool changed = true; std::exchange(changed, false);)
    for (const BlockId block : seq<BlockId>(shape.blocks.size())) {
      flow.atEnd[block] =
          through(slice, block, flow.atStart[block], [&](const Instruction &, State state) {
            slice.needsToken |= (state & AsOnEntry) != 0;
          });
      for (const BlockId next : shape.successors[block]) {
        changed |= next <= block && (flow.atEnd[block] & ~flow.atStart[next]);
        flow.atStart[next] |= flow.atEnd[block];
      }
    }
  if (shape.exit)
    flow.atReturn |= flow.atEnd[shape.blockOf(*shape.exit)];
  return before != std::pair(flow.atReturn, slice.needsToken);
}

void Tokens::add(Slice &slice, const Instruction &before) {
  if (!slice.tokens.contains(&before))
    additions.emplace_back(&slice, &before);
}

/// Moves a token up to the paths that need it. So a loop is not slowed by what came before it, and
/// the host gains no chance to abandon a path on which it made no call.
void Tokens::placeBefore(Slice &slice, const Instruction &effect, BlockId block,
                         const Instruction &fallback, BitVector &visited) {
  if (visited[block])
    return;
  visited.set(block);
  const Instance &instance = *slice.instance;
  const Shape &shape = instance.shape;
  const Flow &flow = flows.find(&slice)->second;

  State own = 0;
  const State atEnd = through(slice, block, InStep, [&](const Instruction &at, State state) {
    own |= &at == &effect ? state : 0;
  });
  const bool startsHere = (block == shape.blockOf(effect) ? own : atEnd) & MayBeAhead;
  const auto earlier = filter_to_vector<4>(
      shape.predecessors[block], [&](BlockId from) { return flow.atEnd[from] & MayBeAhead; });
  const bool entersOtherLoop = any_of(earlier, [&](BlockId from) {
    const Cycle *loop = shape.cycles.getCycle(shape.blocks[from]);
    return loop && !loop->contains(effect.getParent());
  });
  const DomTreeNode *fork = shape.dominators.getNode(shape.blocks[block])->getIDom();
  const bool needsDirection =
      shape.predecessors[block].size() > 1 && instance.isHosts(*fork->getBlock()->getTerminator());
  if (startsHere || entersOtherLoop || needsDirection)
    return add(slice, fallback);
  for (const BlockId from : earlier) {
    const bool canSend = !instance.branchOver(from) && shape.successors[from].size() == 1;
    const Instruction &end = canSend ? shape.terminator(from) : fallback;
    if (flow.atEnd[from] == MayBeAhead)
      add(slice, end);
    else
      placeBefore(slice, effect, from, end, visited);
  }
}

void Tokens::placeIn(Slice &slice) {
  const Shape &shape = slice.instance->shape;
  for (const BlockId block : seq<BlockId>(shape.blocks.size()))
    through(slice, block, flows.find(&slice)->second.atStart[block],
            [&](const Instruction &effect, State state) {
              if (!(state & MayBeAhead))
                return;
              const size_t before = additions.size();
              BitVector visited(shape.blocks.size());
              if (state != MayBeAhead)
                placeBefore(slice, effect, block, effect, visited);
              if (additions.size() == before)
                add(slice, effect);
            });
}

bool Tokens::place() {
  std::vector<Slice *> inEnclaves;
  for (Slice &slice : reverse(slices.slices))
    if (slice.used && slice.partition != host && !slice.instance->placement.key.branch) {
      inEnclaves.push_back(&slice);
      flows[&slice] = {};
      slice.needsToken = false;
    }
  for (bool changed = true; std::exchange(changed, false);)
    for (Slice *slice : inEnclaves)
      changed |= solve(*slice);
  for (Slice *slice : inEnclaves)
    placeIn(*slice);
  for (const auto &[slice, before] : additions)
    if (!slice->tokens.contains(before))
      slice->tokens[before] = slicer.meetAt(*slice->instance, *before, host, slice->partition);
  return !additions.empty();
}

} // namespace cleave
