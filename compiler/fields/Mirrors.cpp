// Makes twins follow their structs through copies, fills, allocation and the end of a local's life.
//
// Where the struct and the length are plain to see, each field gets a copy or a fill of its own.
// Elsewhere the enclave is given the range, and acts on the whole twins that it finds there.
#include "colors/Markers.h"
#include "fields/Fields.h"

namespace cleave {
namespace {

using enum Mirror::Action;

/// More fields than this are left to the range.
constexpr size_t mostFieldsOneByOne = 32;

struct Position {
  const Layout *layout;
  uint64_t offset;
  /// Once C++ is inlined, the mark on a variable may be that of its first base.
  bool isSure;
};

struct Placed {
  /// Of the struct that declares the field, from the pointer in question.
  int64_t start;
  const Field *field;

  bool operator==(const Placed &) const = default;
};

/// A host that could have a pinned field copied would make two objects own one block.
void addRecords(const Layout &layout, Mirror::Action action, MapVector<Color, LayoutSet> &records) {
  if (action == Copy && any_of(layout.fields, [](const Field *field) { return field->isPinned; }))
    return;
  for (const Field *field : layout.fields)
    records[field->color].insert(&layout);
  for (const Layout::Part &part : layout.parts)
    addRecords(*part.layout, action, records);
}

Value *product(IRBuilder<> &builder, Value *count, Value *size) {
  return builder.CreateIntrinsic(Intrinsic::umul_fix_sat, size->getType(),
                                 {count, size, builder.getInt32(0)});
}

} // namespace

class Fields::Mirrors {
public:
  Mirrors(Fields &fields, Module &module, const Marks &marks)
      : fields(fields), marks(marks), carriers(findCarriers(module, marks)),
        sizes(module.getDataLayout()), builder(module.getContext()) {}

  void addTo(Function &function) {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
      builder.SetInsertPoint(instruction);
      if (auto *local = dyn_cast<AllocaInst>(instruction))
        addForLocal(*local);
      auto *call = dyn_cast<CallInst>(instruction);
      if (const auto operation = call ? byteOperation(*call) : std::nullopt)
        addFor(*call, *operation);
      else if (call)
        addForAllocation(*call);
    }
  }

private:
  void add(Mirror::Action action, Value *destination, Value *length, Value *source = nullptr,
           Value *oldLength = nullptr) {
    MapVector<Color, LayoutSet> records;
    for (const Value *pointer : {destination, source})
      for (const Layout *layout : carriers.lookup(pointer))
        addRecords(*layout, action, records);
    for (auto &[color, layouts] : records) {
      createMirror(builder, destination,
                   source ? source : ConstantPointerNull::get(builder.getPtrTy()),
                   builder.CreateZExt(length, builder.getInt64Ty()),
                   oldLength ? oldLength : builder.getInt64(0), color, fields.mirrors.size());
      fields.mirrors.push_back({action, color, std::move(layouts)});
    }
  }

  void insertAfter(Instruction &instruction) {
    builder.SetInsertPoint(instruction.getNextNode());
    builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  }

  /// An earlier struct at this address may not have been released, as after a `longjmp`.
  void addForLocal(AllocaInst &local) {
    if (!carriers.contains(&local))
      return;
    insertAfter(local);
    Value *length =
        builder.CreateMul(builder.CreateZExt(local.getArraySize(), builder.getInt64Ty()),
                          builder.getInt64(sizes.getTypeAllocSize(local.getAllocatedType())));
    add(Release, &local, length);
    if (local.isStaticAlloca())
      for (Instruction *exit : exitsOf(*local.getFunction())) {
        builder.SetInsertPoint(exit);
        add(Release, &local, length);
      }
  }

  void addForAllocation(CallInst &call) {
    const Function *callee = call.getCalledFunction();
    if (!carriers.contains(&call) || !callee || !callee->isDeclaration())
      return;
    insertAfter(call);
    const StringRef name = callee->getName();
    if (name == "calloc")
      add(Release, &call, product(builder, call.getArgOperand(0), call.getArgOperand(1)));
    else if (name == "malloc" || name == "aligned_alloc")
      add(Release, &call, call.getArgOperand(call.arg_size() - 1));
    else if (name.starts_with("_Znwm") || name.starts_with("_Znam"))
      add(Release, &call, call.getArgOperand(0));
  }

  Value *extentOf(Value *block) {
    return callNamed(builder, "malloc_usable_size", builder.getInt64Ty(), block);
  }

  void addFor(CallInst &call, const ByteOperation &operation) {
    if (!carriers.contains(operation.destination))
      return;
    if (operation.action == Release) {
      add(Release, operation.destination,
          operation.length ? operation.length : extentOf(operation.destination));
      call.addFnAttr(Attribute::get(call.getContext(), freesTwins));
    } else if (operation.action == Move) {
      addForMove(call);
    } else if (!refuseIfPinned(call, operation) && !addOneByOne(call, operation)) {
      refuseIfUnfaithful(call, operation);
      add(operation.action, operation.destination, operation.length, operation.source);
    }
  }

  /// The old block is freed only once the enclaves have been told, or another thread could get it.
  void addForMove(CallInst &call) {
    Value *old = call.getArgOperand(0);
    Value *oldLength = extentOf(old);
    Value *length = call.getArgOperand(1);
    if (call.arg_size() == 3)
      length = product(builder, length, call.getArgOperand(2));
    call.addFnAttr(Attribute::get(call.getContext(), freesTwins));
    insertAfter(call);
    add(Move, &call, length, old, oldLength);
    createRetire(builder, old, &call);
  }

  /// Where in a struct the pointer is, if a mark in the same function shows that.
  std::optional<Position> positionOf(Value *pointer) const {
    APInt offset(64, 0);
    Value *base = pointer->stripAndAccumulateConstantOffsets(sizes, offset, true);
    const auto *found = marks.find(base);
    if (found == marks.end() || offset.isNegative())
      return std::nullopt;
    const Mark &mark = found->second.front();
    const Layout &layout = *mark.layout;
    // Beyond a pointer's first struct there may be others, or there may be a flexible array.
    if (offset.uge(layout.size) && isMark(*base))
      return std::nullopt;
    return Position{&layout, offset.getZExtValue(), !mark.isTyped || isMark(*base)};
  }

  /// The fields in that many bytes, if they are known, few, and each wholly within the range.
  std::optional<SmallVector<Placed>> fieldsAt(Value *pointer, Value *length) const {
    const std::optional<Position> position = positionOf(pointer);
    const auto *known = dyn_cast<ConstantInt>(length);
    if (!position || !position->isSure || !known)
      return std::nullopt;
    const uint64_t begin = position->offset;
    const uint64_t end = begin + known->getZExtValue();
    SmallVector<Placed> placed;
    const bool isComplete =
        position->layout->forEachField(begin, end, [&](uint64_t start, const Field &field) {
          placed.push_back({int64_t(start - begin), &field});
          return placed.size() <= mostFieldsOneByOne && begin <= start + field.offset &&
                 start + field.offset + field.size <= end;
        });
    return isComplete ? std::optional(placed) : std::nullopt;
  }

  Value *access(Value *pointer, const Placed &placed) {
    Value *object =
        placed.start ? builder.CreatePtrAdd(pointer, builder.getInt64(placed.start)) : pointer;
    return createFieldAccess(builder, object, placed.field->color, placed.field->id);
  }

  bool addOneByOne(CallInst &call, const ByteOperation &operation) {
    auto placed = fieldsAt(operation.destination, operation.length);
    if (placed && placed->empty() && !carriers.contains(operation.source))
      return true;
    if (operation.action == Copy) {
      const auto sources = fieldsAt(operation.source, operation.length);
      // Clang's own temporaries have no mark.
      if (!placed && isMark(*operation.source) &&
          (isa<AllocaInst>(operation.destination) || marks.lookup(operation.source)[0].isTyped))
        placed = sources;
      else if (sources != placed && !(isa<AllocaInst>(operation.source) && !sources &&
                                      carriers.contains(operation.source)))
        return false;
      const bool mayOverlap = call.getCalledFunction()->getName().contains("move") ||
                              call.getCalledFunction()->getName() == "bcopy";
      if (mayOverlap && placed && !placed->empty())
        return false;
    }
    if (!placed)
      return false;
    for (const Placed &each : *placed) {
      Value *destination = access(operation.destination, each);
      if (operation.action == Copy)
        builder.CreateMemMove(destination, {}, access(operation.source, each), {},
                              each.field->size);
      else
        builder.CreateMemSet(destination,
                             operation.fill
                                 ? builder.CreateTrunc(operation.fill, builder.getInt8Ty())
                                 : builder.getInt8(0),
                             each.field->size, {});
    }
    return true;
  }

  /// The first field in the range that is `wanted`, as far as a mark in the same function shows.
  const Field *fieldAt(Value *pointer, Value *length,
                       function_ref<bool(const Field &)> wanted) const {
    const std::optional<Position> position = positionOf(pointer);
    const auto *known = dyn_cast<ConstantInt>(length);
    if (!position || (!position->isSure && !known))
      return nullptr;
    const Layout &layout = *position->layout;
    const Field *found = nullptr;
    layout.forEachField(position->offset,
                        position->offset +
                            (known ? known->getLimitedValue(layout.size) : layout.size),
                        [&](uint64_t, const Field &field) {
                          found = wanted(field) ? &field : nullptr;
                          return !found;
                        });
    return found;
  }

  void refuse(const CallInst &call, Value *pointer, const Field &field, const Twine &what,
              StringRef help) {
    fields.misuses.try_emplace(
        &call, Misuse{pointer,
                      {.place = placeOf(call),
                       .message = ("the colored field '" + field.name + "' " + what).str(),
                       .help = help.str()}});
  }

  bool refuseIfPinned(const CallInst &call, const ByteOperation &operation) {
    for (Value *pointer : {operation.source, operation.destination})
      if (const Field *field = operation.action != Copy
                                   ? nullptr
                                   : fieldAt(pointer, operation.length,
                                             [](const Field &each) { return each.isPinned; })) {
        refuse(call, pointer, *field, "is of a class that cannot be copied as bytes",
               "copy the object by assignment");
        return true;
      }
    return false;
  }

  void refuseIfUnfaithful(const CallInst &call, const ByteOperation &operation) {
    const Field *field =
        fieldAt(operation.destination, operation.length, [](const Field &) { return true; });
    if (field && operation.fill)
      refuse(
          call, operation.destination, *field, "cannot be filled through its struct here",
          "fill with zeros, or a few whole structs of constant length, or the field by its name");
    else if (field && operation.source && !carriers.contains(operation.source))
      refuse(call, operation.destination, *field, "would be set from bytes of the host",
             "copy into the field by its name, with cleave_classify_bytes");
  }

  Fields &fields;
  const Marks &marks;
  const DenseMap<const Value *, LayoutSet> carriers;
  const DataLayout &sizes;
  IRBuilder<> builder;
};

void Fields::addMirrors(Module &module, const Marks &marks) {
  Mirrors pass(*this, module, marks);
  for (Function &function : module)
    if (libraryColor(function).empty())
      pass.addTo(function);
}

} // namespace cleave
