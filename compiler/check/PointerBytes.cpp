// Finds out whether bytes that the host supplies could become an enclave's pointer.
//
// The search follows the destination's address, with the range of bytes in question, back to the
// object and on to its other uses. It ends at a type or an access that has a pointer in that range.
#include "check/Rules.h"
#include "colors/Markers.h"

namespace cleave {
namespace {

/// Bytes from `begin` to `end`, counted from some pointer. Within an array, one element stands for
/// all.
struct Range {
  int64_t begin;
  int64_t end;

  auto operator<=>(const Range &) const = default;
  [[nodiscard]] Range shifted(int64_t by) const { return {begin + by, end + by}; }
  [[nodiscard]] bool overlaps(int64_t size) const { return begin < size && end > 0; }
};

bool hasPointerIn(Type *type, Range range, const DataLayout &layout) {
  if (!holdsPointer(*type))
    return false;
  if (auto *record = dyn_cast<StructType>(type))
    return any_of(seq(record->getNumElements()), [&](unsigned field) {
      const auto offset = int64_t(layout.getStructLayout(record)->getElementOffset(field));
      return hasPointerIn(record->getElementType(field), range.shifted(-offset), layout);
    });
  const auto size = int64_t(layout.getTypeAllocSize(type));
  if (!range.overlaps(size) || !type->isArrayTy())
    return range.overlaps(size);
  Type *element = type->getArrayElementType();
  const auto stride = int64_t(layout.getTypeAllocSize(element));
  const Range first = range.shifted(-(std::max<int64_t>(range.begin, 0) / stride) * stride);
  return hasPointerIn(element, first, layout) ||
         hasPointerIn(element, first.shifted(-stride), layout);
}

class Search {
public:
  explicit Search(const Program &program)
      : fields(program.fields), layout(program.module.getDataLayout()) {}

  /// What shows that the range holds a pointer; null if nothing does.
  const Value *run(const Instance &instance, const Value &destination, Range range) {
    visit({&instance, &destination, range, true});
    while (!pending.empty() && !evidence) {
      const Alias alias = pending.pop_back_val();
      if (alias.mayGoBack)
        followDefinition(alias);
      followUses(alias);
    }
    return evidence;
  }

private:
  struct Alias {
    const Instance *instance;
    const Value *pointer;
    Range range;
    /// Going back again after going forward would reach unrelated objects through shared code.
    bool mayGoBack;
  };

  void visit(const Alias &alias) {
    // A pointer that advances in a loop has no end of ranges; the first few stand for the rest.
    constexpr size_t mostRanges = 4;
    const bool isGlobal = isa<Constant>(alias.pointer);
    auto &ranges = seen[{isGlobal ? nullptr : alias.instance, alias.pointer}];
    if (alias.instance->color(*alias.pointer) && ranges.size() < mostRanges &&
        ranges.emplace(alias.range, alias.mayGoBack).second)
      pending.push_back(alias);
  }

  void checkType(Type *type, const Alias &alias, const Value &at) {
    if (!evidence && hasPointerIn(type, alias.range, layout))
      evidence = &at;
  }

  /// The constant part of the offset: variable indices select element 0.
  [[nodiscard]] int64_t offsetOf(const GEPOperator &step) const {
    SmallMapVector<Value *, APInt, 4> variable;
    APInt offset(64, 0);
    step.collectOffset(layout, 64, variable, offset);
    return offset.getSExtValue();
  }

  void followDefinition(const Alias &alias) {
    const auto &[instance, pointer, range, mayGoBack] = alias;
    if (const auto *global = dyn_cast<GlobalVariable>(pointer))
      return checkType(global->getValueType(), alias, *global);
    if (const auto *local = dyn_cast<AllocaInst>(pointer))
      return checkType(local->getAllocatedType(), alias, *local);
    if (const auto *step = dyn_cast<GEPOperator>(pointer))
      return visit({instance, step->getPointerOperand(), range.shifted(offsetOf(*step)), true});
    if (const auto *parameter = dyn_cast<Argument>(pointer)) {
      for (const auto &[caller, site] : instance->callers)
        if (caller->shape.operation(*site).kind == Kind::Call)
          visit({caller, site->getOperand(parameter->getArgNo()), range, true});
    } else if (const auto *load = dyn_cast<LoadInst>(pointer)) {
      followSlot(alias, *load->getPointerOperand());
    } else if (isa<CallBase>(pointer) && markerOf(*cast<CallBase>(pointer)) == Marker::Place) {
      visit({instance, cast<CallBase>(pointer)->getArgOperand(0), range, true});
    } else if (isa<PHINode, SelectInst>(pointer)) {
      for (const Value *choice : cast<User>(pointer)->operand_values())
        if (choice->getType()->isPointerTy())
          visit({instance, choice, range, true});
    } else if (const auto *call = dyn_cast<CallBase>(pointer)) {
      followResult(alias, *call);
    }
  }

  /// An accessor returns the same object to all its callers; an allocator does not.
  void followResult(const Alias &alias, const CallBase &call) {
    if (markerOf(call) == Marker::Field &&
        any_of(fields.fieldOf(call).pointers, [&](uint64_t offset) {
          return alias.range.shifted(-int64_t(offset)).overlaps(layout.getPointerSize());
        }))
      evidence = &call;
    for (const Instance *callee : alias.instance->calleesOf(call))
      if (callee->shape.exit && callee->shape.exit->getReturnValue())
        visit({callee, callee->shape.exit->getReturnValue(), alias.range, true});
  }

  /// The pointer is kept in a named variable: all that is put there or taken out is the same.
  void followSlot(const Alias &alias, const Value &slot) {
    if (!isa<AllocaInst, GlobalVariable>(slot))
      return;
    forEachUser(alias, slot, [&](const Instance &instance, const Instruction &user) {
      if (isa<LoadInst>(user) && user.getType()->isPointerTy())
        visit({&instance, &user, alias.range, false});
      if (isa<StoreInst>(user) && user.getOperand(1) == &slot && alias.mayGoBack)
        visit({&instance, user.getOperand(0), alias.range, true});
    });
  }

  void forEachUser(const Alias &alias, const Value &value,
                   function_ref<void(const Instance &, const Instruction &)> use) {
    if (isa<Constant>(value) && everywhere.empty())
      findAllInstances(*alias.instance);
    for (const User *user : value.users()) {
      const auto *instruction = dyn_cast<Instruction>(user);
      if (const auto *step = dyn_cast<GEPOperator>(user); step && !instruction)
        visit({alias.instance, step, alias.range.shifted(-offsetOf(*step)), false});
      if (instruction && !isa<Constant>(value))
        use(*alias.instance, *instruction);
      else if (instruction)
        for (const Instance *instance : everywhere.lookup(instruction->getFunction()))
          use(*instance, *instruction);
    }
  }

  void findAllInstances(const Instance &start) {
    SetVector<const Instance *> all;
    all.insert(&start);
    for (size_t next = 0; next < all.size(); ++next) {
      const Instance *instance = all[next];
      everywhere[&instance->function()].push_back(instance);
      for (const Instance::CallSite &site : instance->callers)
        all.insert(site.caller);
      for (const Instruction *instruction : instance->shape.instructions)
        all.insert_range(instance->calleesOf(*instruction));
    }
  }

  void followUses(const Alias &alias) {
    forEachUser(alias, *alias.pointer, [&](const Instance &instance, const Instruction &user) {
      followUse({&instance, alias.pointer, alias.range, false}, user);
    });
  }

  void followUse(const Alias &alias, const Instruction &user) {
    const auto &[instance, pointer, range, mayGoBack] = alias;
    const Operation &operation = instance->shape.operation(user);
    if (const auto *step = dyn_cast<GEPOperator>(&user)) {
      if (step->getSourceElementType()->isStructTy())
        checkType(step->getSourceElementType(), alias, user);
      visit({instance, step, range.shifted(-offsetOf(*step)), false});
    } else if (isa<LoadInst>(user)) {
      checkType(user.getType(), alias, user);
    } else if (const auto *store = dyn_cast<StoreInst>(&user)) {
      if (store->getValueOperand() == pointer)
        followSlot(alias, *store->getPointerOperand());
    } else if (isa<PHINode, SelectInst>(user) || operation.kind == Kind::Place) {
      visit({instance, &user, range, false});
    } else if (operation.has(LibraryFunction::Copies) && user.getOperand(1) == pointer) {
      const auto *length = dyn_cast<ConstantInt>(operation.operand(Access::Length));
      if (length && range.overlaps(length->getSExtValue()))
        visit({instance,
               user.getOperand(0),
               {std::max<int64_t>(range.begin, 0), std::min(range.end, length->getSExtValue())},
               true});
    } else if (operation.kind == Kind::Call) {
      for (const Instance *callee : instance->calleesOf(user))
        for (const Argument &parameter : callee->function().args())
          if (user.getOperand(parameter.getArgNo()) == pointer)
            visit({callee, &parameter, range, false});
    }
  }

  const Fields &fields;
  const DataLayout &layout;
  DenseMap<std::pair<const Instance *, const Value *>, std::set<std::pair<Range, bool>>> seen;
  DenseMap<const Function *, SmallVector<const Instance *, 1>> everywhere;
  SmallVector<Alias> pending;
  const Value *evidence = nullptr;
};

std::optional<int64_t> constantLength(const Value &length) {
  const auto *known = dyn_cast<ConstantInt>(&length);
  if (!known || !known->getValue().isIntN(48))
    return std::nullopt;
  return known->getSExtValue();
}

/// Each call of a wrapper has its own destination and its own length, which belong together.
const Value *pointerIn(const Program &program, const Instance &instance, const Value &destination,
                       const Value &length, unsigned depth, std::vector<Note> &calls) {
  constexpr unsigned deepestWrapper = 8;
  const auto *pointer = dyn_cast<Argument>(&destination);
  const auto *size = dyn_cast<Argument>(&length);
  if (pointer && depth < deepestWrapper) {
    for (const auto &[caller, site] : instance.callers) {
      if (caller->shape.operation(*site).kind != Kind::Call)
        continue;
      const Value &passed = size ? *site->getOperand(size->getArgNo()) : length;
      if (const Value *evidence = pointerIn(
              program, *caller, *site->getOperand(pointer->getArgNo()), passed, depth + 1, calls)) {
        calls.push_back({placeOf(*site), "the destination is passed here"});
        return evidence;
      }
    }
    return nullptr;
  }

  // Without a constant length, the bytes are those of the member or object that is named.
  const DataLayout &layout = instance.function().getDataLayout();
  Type *named = nullptr;
  if (const auto *global = dyn_cast<GlobalVariable>(&destination))
    named = global->getValueType();
  else if (const auto *local = dyn_cast<AllocaInst>(&destination))
    named = local->getAllocatedType();
  else if (const auto *step = dyn_cast<GEPOperator>(&destination))
    named = step->getResultElementType();
  else if (const auto *call = dyn_cast<CallBase>(&destination);
           call && markerOf(*call) == Marker::Field)
    named = ArrayType::get(Type::getInt8Ty(call->getContext()), program.fields.fieldOf(*call).size);
  while (isa<Constant>(destination) && named && named->isStructTy() &&
         named->getStructNumElements() > 0 && named->getStructElementType(0)->isArrayTy())
    named = named->getStructElementType(0);
  constexpr int64_t wholeAllocation = int64_t{1} << 40;
  const int64_t extent = constantLength(length).value_or(
      named ? std::max<int64_t>(int64_t(layout.getTypeAllocSize(named)), 1) : wholeAllocation);
  return Search(program).run(instance, destination, {0, extent});
}

} // namespace

void checkHoldsNoPointer(const Program &program, const Instance &instance, const Instruction &copy,
                         const Value &length, Diagnostics &diagnostics) {
  std::vector<Note> notes;
  const Value *evidence = pointerIn(program, instance, *copy.getOperand(0), length, 0, notes);
  if (!evidence)
    return;
  notes.insert(notes.begin(), {placeOf(*evidence), "those bytes hold a pointer here"});
  refuseAt(program, instance, copy,
           {.message = "the host's bytes would overwrite a pointer in an enclave",
            .notes = notes,
            .help = "copy into memory that holds no pointers, and set the pointers inside"},
           diagnostics);
}

} // namespace cleave
