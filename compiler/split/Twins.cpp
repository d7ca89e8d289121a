#include "split/Twins.h"

#include "colors/Markers.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace cleave {
namespace {

/// No address of the host has bit 62, and no global is as large as the gap between two names.
uint64_t nameNumber(size_t index) { return (uint64_t{1} << 62) + (uint64_t{index} << 40); }

/// Zero unless the use only writes there, and a constant amount.
uint64_t bytesWrittenAt(const Use &address) {
  if (const auto *store = dyn_cast<StoreInst>(address.getUser());
      store && address.getOperandNo() == StoreInst::getPointerOperandIndex())
    return store->getDataLayout().getTypeAllocSize(store->getValueOperand()->getType());
  const auto *copy = dyn_cast<MemIntrinsic>(address.getUser());
  const auto *length =
      copy && address.getOperandNo() == 0 ? dyn_cast<ConstantInt>(copy->getLength()) : nullptr;
  return length ? length->getZExtValue() : 0;
}

} // namespace

Constant *Twins::table(Type *type, ArrayRef<Constant *> items) {
  auto *array = ArrayType::get(type, items.size());
  return new GlobalVariable(module, array, true, Function::PrivateLinkage,
                            ConstantArray::get(array, items), "cleave.table");
}

Constant *Twins::recordOf(const Layout &layout, Color color) {
  Constant *&record = records[{&layout, color}];
  if (record)
    return record;
  IRBuilder<> builder(module.getContext());
  SmallVector<Constant *> ranges;
  SmallVector<Constant *> pointers;
  uint64_t size = 0;
  Align align;
  for (const Field *field : layout.fields)
    if (field->color == color) {
      ranges.append(
          {builder.getInt64(field->offset), builder.getInt64(field->offset + field->size)});
      for (const uint64_t offset : field->pointers)
        pointers.push_back(builder.getInt64(field->offsetInTwin + offset));
      size = field->offsetInTwin + field->size;
      align = std::max(align, field->align);
    }
  if (!pointers.empty())
    withPointers.insert(color);
  Constant *contents = ConstantStruct::getAnon(
      {ConstantPointerNull::get(builder.getPtrTy()), builder.getInt64(size),
       builder.getInt64(align.value()), table(builder.getInt64Ty(), ranges),
       builder.getInt64(ranges.size() / 2), table(builder.getInt64Ty(), pointers),
       builder.getInt64(pointers.size())});
  return record = new GlobalVariable(module, contents->getType(), false, Function::InternalLinkage,
                                     contents, "cleave.record." + layout.name);
}

Value *Twins::find(IRBuilder<> &builder, const Field &field, const Instruction &access,
                   Value *object) {
  constexpr unsigned lastBit = 63;
  const unsigned index = count_if(field.owner->fields, [&](const Field *other) {
    return other->color == field.color && other->offset < field.offset;
  });
  const bool sets =
      index < lastBit &&
      all_of(access.uses(), [&](const Use &use) { return bytesWrittenAt(use) == field.size; });
  CallInst *twin = callNamed(builder, sets ? "cleave_enclave_twin_to_set" : "cleave_enclave_twin",
                             builder.getPtrTy(),
                             {recordOf(*field.owner, field.color), object,
                              builder.getInt64(uint64_t{1} << std::min(index, lastBit))});
  // The answer stands until the next call of the runtime, so loops can look it up once.
  twin->setMemoryEffects(
      MemoryEffects::inaccessibleMemOnly(sets ? ModRefInfo::ModRef : ModRefInfo::Ref));
  twin->addFnAttr(Attribute::WillReturn);
  return builder.CreatePtrAdd(twin, builder.getInt64(field.offsetInTwin));
}

void Twins::mirror(IRBuilder<> &builder, const Instruction &call) {
  const Mirror &mirror = fields.mirrorOf(call);
  Value *destination = call.getOperand(MirrorOperand::destination);
  Value *source = call.getOperand(MirrorOperand::source);
  Value *length = call.getOperand(MirrorOperand::length);
  const auto emit = [&](StringRef action, ArrayRef<Value *> arguments) {
    callNamed(builder, "cleave_enclave_" + action + "_twins", builder.getVoidTy(), arguments);
  };
  const auto allowed = [&] {
    return table(builder.getPtrTy(), map_to_vector(mirror.records, [&](const Layout *layout) {
                   return recordOf(*layout, mirror.color);
                 }));
  };
  Value *count = builder.getInt64(mirror.records.size());
  switch (mirror.action) {
  case Mirror::Action::Release:
    return emit("release", {destination, length});
  case Mirror::Action::Move:
    return emit("move", {destination, source, length, call.getOperand(MirrorOperand::oldLength)});
  case Mirror::Action::Zero:
    return emit("zero", {allowed(), count, destination, length});
  case Mirror::Action::Copy:
    return emit("copy", {allowed(), count, destination, source, length});
  }
}

void Twins::initialize(IRBuilder<> &builder, Color enclave) {
  SmallVector<Constant *> items;
  for (const auto &[object, field, offset, bytes, pointsIntoTwin] : fields.initialValues)
    if (field->color == enclave)
      items.push_back(ConstantStruct::getAnon(
          {recordOf(*field->owner, enclave), object, builder.getInt64(field->offsetInTwin + offset),
           bytes, builder.getInt64(module.getDataLayout().getTypeAllocSize(bytes->getValueType())),
           builder.getInt64(pointsIntoTwin)}));
  if (!items.empty())
    callNamed(builder, "cleave_enclave_initialize_twins", builder.getVoidTy(),
              {table(items.front()->getType(), items), builder.getInt64(items.size())});
}

Constant *Names::of(const GlobalVariable &global) {
  globals.insert(&global);
  Type *word = Type::getInt64Ty(global.getContext());
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(word, nameNumber(find(globals, &global) - globals.begin())),
      global.getType());
}

void Names::defineIn(Module &host) const {
  Function *nameOf = host.getFunction(function);
  if (!nameOf)
    return;
  nameOf->setLinkage(Function::InternalLinkage);
  IRBuilder<> builder(BasicBlock::Create(host.getContext(), "", nameOf));
  Value *address = builder.CreatePtrToInt(nameOf->getArg(0), builder.getInt64Ty());
  Value *name = address;
  for (const auto &[index, each] : enumerate(globals)) {
    auto &global = const_cast<GlobalVariable &>(*each);
    const uint64_t size = host.getDataLayout().getTypeAllocSize(global.getValueType());
    // A byte more, so that the end of one is never the start of another.
    if (!global.hasSection())
      global.replaceInitializer(
          ConstantStruct::getAnon({global.getInitializer(), builder.getInt8(0)}));
    Value *offset = builder.CreateSub(address, builder.CreatePtrToInt(&global, address->getType()));
    name = builder.CreateSelect(
        builder.CreateICmpULT(offset, builder.getInt64(global.hasSection() ? size : size + 1)),
        builder.CreateAdd(offset, builder.getInt64(nameNumber(index))), name);
  }
  builder.CreateRet(name);
}

} // namespace cleave
