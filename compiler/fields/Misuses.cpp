// Finds where the bytes of a colored field are reached through a cast of its struct. This follows
// only pointers that certainly lead to such a struct: through values and calls, not through memory.
#include "colors/Markers.h"
#include "colors/Operation.h"
#include "fields/Fields.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

bool movesBytesOutside(StringRef name) {
  // The `write`, `read` and `readsome` of C++'s streams.
  if (is_contained({"_ZNSo5writeEPKcl", "_ZNSi4readEPcl", "_ZNSi8readsomeEPcl"}, name))
    return true;
  name.consume_front("__");
  for (const StringRef suffix : {"_chk", "_unlocked", "64"})
    name.consume_back(suffix);
  return is_contained(split("fwrite fread write read pwrite pread send sendto recv recvfrom fputs "
                            "fgets puts getrandom getentropy qsort_r msgsnd msgrcv mq_send "
                            "mq_receive mremap lsearch swab setsockopt getsockopt",
                            ' '),
                      name);
}

class Search {
public:
  Search(const Fields &fields, DenseMap<const Instruction *, Misuse> &misuses)
      : fields(fields), misuses(misuses) {}

  void from(const Value &mark, const Layout &layout) {
    visit({&mark, &layout, 0, {{placeOf(mark), "the struct is treated as plain bytes from here"}}});
    while (!pending.empty()) {
      const View view = pending.pop_back_val();
      for (const Use &use : view.pointer->uses())
        follow(view, use);
    }
  }

private:
  struct View {
    const Value *pointer;
    const Layout *layout;
    /// From the start of the struct, if it is known.
    std::optional<uint64_t> offset;
    std::vector<Note> notes;

    [[nodiscard]] View at(const Value &next) const { return {&next, layout, offset, notes}; }
  };

  void visit(View view) {
    // A pointer that advances in a loop may be anywhere in the struct.
    const auto [first, isNew] = offsets.try_emplace({view.pointer, view.layout}, view.offset);
    if (!isNew && (!first->second || first->second == view.offset))
      return;
    if (!isNew)
      view.offset = first->second = std::nullopt;
    pending.push_back(std::move(view));
  }

  static const Field *fieldWithin(const View &view, std::optional<uint64_t> length) {
    const uint64_t begin = view.offset.value_or(0);
    return view.layout->fieldIn(begin,
                                begin + (view.offset && length ? *length : view.layout->size));
  }

  void refuse(const View &view, const User &at, const Field *field, const Twine &how) {
    if (!field || !isa<Instruction>(at))
      return;
    Diagnostic diagnostic{
        placeOf(at), ("the colored field '" + field->name + "' " + how).str(), view.notes,
        "the host has no bytes of a colored field; use each field by its name, and release what "
        "may be public"};
    if (field->place.line)
      diagnostic.notes.insert(diagnostic.notes.begin(), {field->place, "it is declared here"});
    misuses.try_emplace(cast<Instruction>(&at), Misuse{view.pointer, std::move(diagnostic)});
  }

  void follow(const View &view, const Use &use) {
    const User &user = *use.getUser();
    if (const auto *step = dyn_cast<GEPOperator>(&user)) {
      followStep(view, *step);
    } else if (isa<PHINode, SelectInst>(user)) {
      visit(view.at(user));
    } else if (const auto *call = dyn_cast<CallBase>(&user)) {
      if (call->isArgOperand(&use))
        followArgument(view, *call, use);
    } else if (getLoadStorePointerOperand(&user) == use ||
               isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) {
      const auto &access = cast<Instruction>(user);
      Type *type = isa<LoadInst, StoreInst>(user) ? getLoadStoreType(&access)
                                                  : user.getOperand(1)->getType();
      refuse(view, user, fieldWithin(view, access.getDataLayout().getTypeStoreSize(type)),
             "is accessed through a cast of its struct");
    }
  }

  void followStep(const View &view, const GEPOperator &step) {
    const auto *instruction = dyn_cast<Instruction>(&step);
    if (!instruction)
      return;
    const DataLayout &sizes = instruction->getDataLayout();
    SmallMapVector<Value *, APInt, 4> indices;
    APInt distance(64, 0);
    step.collectOffset(sizes, 64, indices, distance);
    View next = view.at(step);
    if (view.offset)
      next.offset = *view.offset + distance.getZExtValue();
    // What lies before or after the struct, such as a flexible array, is not the struct.
    if (next.offset >= view.layout->size)
      return;
    if (step.getSourceElementType()->isStructTy() && step.getNumIndices() > 1 &&
        !fieldWithin(next, sizes.getTypeAllocSize(step.getResultElementType())))
      return;
    if (any_of(make_second_range(indices),
               [&](const APInt &stride) { return stride.urem(view.layout->size); }))
      next.offset = std::nullopt;
    visit(std::move(next));
  }

  /// Another struct type may name the same bytes, but would have a twin of its own.
  void checkSameField(const View &view, const CallBase &access) {
    const Field &named = fields.fieldOf(access);
    if (!view.offset)
      return;
    const uint64_t begin = *view.offset + named.offset;
    view.layout->forEachField(begin, begin + named.size, [&](uint64_t start, const Field &field) {
      if (&field != &named || start != *view.offset)
        refuse(view, access, &field, "is accessed as a field of another struct");
      return true;
    });
  }

  void followArgument(const View &view, const CallBase &call, const Use &argument) {
    const Function *callee = call.getCalledFunction();
    if (markerOf(call) == Marker::Field)
      return checkSameField(view, call);
    if (isMark(call)) {
      // A cast straight to another such struct.
      if (isMark(*view.pointer))
        visit(view.at(call));
    } else if (const auto operation = byteOperation(call)) {
      followBytes(view, call, *operation);
    } else if (callee && !callee->isDeclaration() && argument.getOperandNo() < callee->arg_size()) {
      View next = view.at(*callee->getArg(argument.getOperandNo()));
      next.notes.push_back({placeOf(call), "it is passed to '" + sourceName(*callee) + "'"});
      visit(std::move(next));
    } else if (callee) {
      const Operation described = describe(call);
      const bool isAccessed =
          described.kind != Kind::External &&
          described.operands[argument.getOperandNo()].access != Access::Value &&
          !is_contained({"bsearch", "malloc_usable_size", "llvm.prefetch.p0"}, callee->getName());
      const auto *length = dyn_cast_if_present<ConstantInt>(described.operand(Access::Length));
      if (isAccessed || movesBytesOutside(callee->getName()))
        refuse(view, call,
               fieldWithin(view, length ? std::optional(length->getZExtValue()) : std::nullopt),
               "is among the bytes that are passed to this function");
    }
  }

  /// A copy takes the fields along, also into a buffer that is declared as bytes.
  void followBytes(const View &view, const CallBase &call, const ByteOperation &operation) {
    const auto *length = dyn_cast_if_present<ConstantInt>(operation.length);
    const Field *field =
        fieldWithin(view, length ? std::optional(length->getZExtValue()) : std::nullopt);
    if (!field || operation.action != Mirror::Action::Copy || operation.source != view.pointer)
      return;
    const Value *buffer = getUnderlyingObject(operation.destination);
    const auto *local = dyn_cast<AllocaInst>(buffer);
    const auto *global = dyn_cast<GlobalVariable>(buffer);
    Type *type = local ? local->getAllocatedType() : nullptr;
    type = global ? global->getValueType() : type;
    while (type && type->isArrayTy())
      type = type->getArrayElementType();
    if (type ? type->isStructTy() : isMark(*buffer) || !isa<CallBase>(buffer))
      return;
    View next = view.at(*buffer);
    next.offset = buffer == operation.destination ? view.offset : std::nullopt;
    next.notes.push_back({placeOf(call), "it is copied here"});
    visit(std::move(next));
  }

  const Fields &fields;
  DenseMap<const Instruction *, Misuse> &misuses;
  DenseMap<std::pair<const Value *, const Layout *>, std::optional<uint64_t>> offsets;
  SmallVector<View, 4> pending;
};

} // namespace

void Fields::findMisuses(const Marks &marks) {
  Search search(*this, misuses);
  for (const auto &[pointer, found] : marks)
    for (const Mark &mark : found)
      if (mark.isErased)
        search.from(*pointer, *mark.layout);
}

} // namespace cleave
