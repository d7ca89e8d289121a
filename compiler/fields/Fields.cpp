#include "fields/Fields.h"

#include "colors/Markers.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

constexpr StringLiteral erasedMark = "__cleave_erased";
constexpr StringLiteral objectMark = "__cleave_object";
constexpr StringLiteral destroyedMark = "__cleave_destroyed";
constexpr StringLiteral fieldPrefix = "cleave.field.";

StringRef textOf(const Value *constant) {
  StringRef text;
  getConstantStringInfo(constant, text);
  return text;
}

/// The calls of an annotation intrinsic whose text begins with `prefix`.
SmallVector<CallInst *> annotationsIn(const Module &module, Intrinsic::ID id, StringRef prefix) {
  SmallVector<CallInst *> calls;
  for (const Function &function : module)
    if (function.getIntrinsicID() == id)
      for (const User *user : function.users())
        if (textOf(user->getOperand(1)).starts_with(prefix))
          calls.push_back(cast<CallInst>(const_cast<User *>(user)));
  return calls;
}

/// The struct whose field lies at `address`.
Value *objectRound(Value *address, const Field &field, IRBuilder<> &builder) {
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  auto *step = dyn_cast<GetElementPtrInst>(address);
  if (APInt offset(64, 0);
      step && step->accumulateConstantOffset(layout, offset) && offset == field.offset)
    return step->getPointerOperand();
  return field.offset == 0 ? address
                           : builder.CreatePtrAdd(address, builder.getInt64(-field.offset));
}

} // namespace

bool isMark(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && is_contained({erasedMark, objectMark, destroyedMark}, callee->getName());
}

SmallVector<Instruction *> exitsOf(Function &function) {
  SmallVector<Instruction *> exits;
  for (Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (isa<ReturnInst, ResumeInst>(instruction) ||
        (call && call->getCalledOperand()->getName() == "cleave.resume"))
      exits.push_back(&instruction);
  }
  return exits;
}

bool hasFields(const Module &module) {
  return module.getFunction(erasedMark) || module.getFunction(objectMark) ||
         module.getFunction(destroyedMark) || !annotatedGlobals(module, layoutPrefix).empty() ||
         !annotationsIn(module, Intrinsic::ptr_annotation, layoutPrefix).empty() ||
         !annotationsIn(module, Intrinsic::var_annotation, layoutPrefix).empty() ||
         !annotationsIn(module, Intrinsic::ptr_annotation, fieldPrefix).empty();
}

Fields::Fields(Module &module, Colors &colors) : colors(colors), layouts(colors) {
  if (!hasFields(module))
    return;
  introduceAccesses(module);
  wipeAfterDestruction(module);
  const Marks marks = findMarks(module);
  findMisuses(marks);
  addMirrors(module, marks);
  for (Value *pointer : make_first_range(marks))
    if (isMark(*pointer)) {
      Value *marked = cast<CallInst>(pointer)->getArgOperand(0);
      for (Misuse &misuse : make_second_range(misuses))
        if (misuse.pointer == pointer)
          misuse.pointer = marked;
      pointer->replaceAllUsesWith(marked);
      cast<CallInst>(pointer)->eraseFromParent();
    }
}

const Field &Fields::fieldOf(const Instruction &access) const {
  return layouts.fields[constantOperand(access, FieldOperand::id)];
}

const Mirror &Fields::mirrorOf(const Instruction &call) const {
  return mirrors[constantOperand(call, MirrorOperand::id)];
}

void Fields::introduceAccesses(Module &module) {
  for (CallInst *annotation : annotationsIn(module, Intrinsic::ptr_annotation, fieldPrefix)) {
    const auto [number, description] =
        textOf(annotation->getArgOperand(1)).drop_front(fieldPrefix.size()).split('.');
    unsigned index = 0;
    require(to_integer(number, index), "a field's annotation has its number");
    Field &field = *layouts.parse(description).fields[index];
    field.place = {.file = textOf(annotation->getArgOperand(2)).str(),
                   .line = constantOperand(*annotation, 3),
                   .column = 1};
    IRBuilder<> builder(annotation);
    Value *address = annotation->getArgOperand(0);
    annotation->replaceAllUsesWith(
        createFieldAccess(builder, objectRound(address, field, builder), field.color, field.id));
    annotation->eraseFromParent();
    if (auto *step = dyn_cast<GetElementPtrInst>(address); step && step->use_empty())
      step->eraseFromParent();
  }
}

/// The host can run a destructor twice. The second run then finds nothing to release.
void Fields::wipeAfterDestruction(Module &module) {
  Function *destroyed = module.getFunction(destroyedMark);
  if (!destroyed)
    return;
  for (User *user : destroyed->users()) {
    auto *mark = cast<CallInst>(user);
    Value *object = mark->getArgOperand(0);
    require(!mark->getDebugLoc() || !mark->getDebugLoc().getInlinedAt(),
            "a destructor of colored members is not inlined");
    for (Instruction *exit : exitsOf(*mark->getFunction())) {
      IRBuilder<> builder(exit);
      for (const Field *field : readMark(textOf(mark->getArgOperand(1))).layout->fields)
        builder.CreateMemSet(createFieldAccess(builder, object, field->color, field->id),
                             builder.getInt8(0), field->size, {});
    }
  }
}

Mark Fields::readMark(StringRef description, bool isErased) {
  const bool isTyped = description.consume_front("typed.");
  return {&layouts.parse(description), isErased, isTyped};
}

Marks Fields::findMarks(Module &module) {
  for (CallInst *member : annotationsIn(module, Intrinsic::ptr_annotation, layoutPrefix)) {
    IRBuilder<> builder(member);
    Value *description = builder.CreateConstGEP1_64(builder.getInt8Ty(), member->getArgOperand(1),
                                                    layoutPrefix.size());
    member->replaceAllUsesWith(callNamed(builder, objectMark, builder.getPtrTy(),
                                         {member->getArgOperand(0), description}));
    member->eraseFromParent();
  }
  Marks marks;
  for (const StringRef name : {erasedMark, objectMark, destroyedMark})
    if (Function *function = module.getFunction(name))
      for (User *call : function->users())
        marks[call].push_back(readMark(textOf(call->getOperand(1)), name == erasedMark));
  for (CallInst *annotation : annotationsIn(module, Intrinsic::var_annotation, layoutPrefix)) {
    const StringRef description =
        textOf(annotation->getArgOperand(1)).drop_front(layoutPrefix.size());
    marks[annotation->getArgOperand(0)].push_back(readMark(description));
    annotation->eraseFromParent();
  }

  const auto colored = annotatedGlobals(module, colorPrefix);
  const DenseSet<const Value *> isColored(from_range, make_first_range(colored));
  DenseSet<const Value *> seen;
  for (const auto &[global, description] : annotatedGlobals(module, layoutPrefix)) {
    const Mark mark = readMark(description);
    auto *variable = dyn_cast<GlobalVariable>(global);
    Value *object = variable ? static_cast<Value *>(variable) : cast<Function>(global)->arg_begin();
    if (global->isDeclaration() || !seen.insert(global).second)
      continue;
    marks[object].push_back(mark);
    if (variable && !isColored.contains(variable) && libraryColor(*variable).empty())
      moveInitialValues(*variable, *mark.layout);
  }
  return marks;
}

void Fields::moveInitialValues(GlobalVariable &global, const Layout &layout) {
  // Its address names its twins, so even a constant must have just the one, in the host.
  global.setConstant(false);
  global.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  global.setInitializer(withoutFields(global.getInitializer(), 0, global, layout));
}

/// False if its parts have to be moved one by one. `start` is where the field's struct lies.
bool Fields::moveInitialValue(Constant *value, uint64_t offset, GlobalVariable &global,
                              uint64_t start, const Field &field) {
  if (value->getType()->isAggregateType() && globalsIn(*value).contains(&global))
    return false;
  IRBuilder<> folder(global.getContext());
  // As an empty std::string does.
  int64_t target = 0;
  const bool pointsIntoTwin =
      value->getType()->isPointerTy() &&
      GetPointerBaseWithConstantOffset(value, target, global.getDataLayout()) == &global &&
      target - start - field.offset <= field.size;
  if (pointsIntoTwin)
    value = folder.getInt64(target - start - field.offset + field.offsetInTwin);
  auto *bytes =
      new GlobalVariable(*global.getParent(), value->getType(), true, Function::PrivateLinkage,
                         value, global.getName() + "." + field.name);
  SmallVector<DIGlobalVariableExpression *, 1> places;
  global.getDebugInfo(places);
  if (!places.empty())
    bytes->addDebugInfo(places.front());
  colors.assign(*bytes, field.color);
  initialValues.push_back({cast<Constant>(folder.CreatePtrAdd(&global, folder.getInt64(start))),
                           &field, offset, bytes, pointsIntoTwin});
  return true;
}

Constant *Fields::withoutFields(Constant *value, uint64_t offset, GlobalVariable &global,
                                const Layout &layout) {
  const DataLayout &sizes = global.getDataLayout();
  Type *type = value->getType();
  const uint64_t end = offset + sizes.getTypeAllocSize(type);
  if (value->isNullValue() || isa<UndefValue>(value) || !layout.fieldIn(offset, end))
    return value;

  bool isMoved = false;
  layout.forEachField(offset, end, [&](uint64_t start, const Field &field) {
    const uint64_t first = start + field.offset;
    isMoved = first <= offset && end <= first + field.size &&
              moveInitialValue(value, offset - first, global, start, field);
    return false;
  });
  if (isMoved)
    return Constant::getNullValue(type);

  auto *record = dyn_cast<StructType>(type);
  require(record || type->isArrayTy(), "an initial value has a part for each field");
  SmallVector<Constant *> parts;
  while (Constant *part = value->getAggregateElement(parts.size())) {
    const uint64_t start = record ? sizes.getStructLayout(record)->getElementOffset(parts.size())
                                  : parts.size() * sizes.getTypeAllocSize(part->getType());
    parts.push_back(withoutFields(part, offset + start, global, layout));
  }
  return record ? ConstantStruct::get(record, parts)
                : ConstantArray::get(cast<ArrayType>(type), parts);
}

std::optional<ByteOperation> byteOperation(const CallBase &call) {
  using enum Mirror::Action;
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return std::nullopt;
  const auto is = [&](StringRef names) {
    return is_contained(split(names, ' '), callee->getName());
  };
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  if (isa<MemTransferInst>(call) ||
      is("memcpy memmove mempcpy __memcpy_chk __memmove_chk __mempcpy_chk"))
    return ByteOperation{Copy, operand(0), operand(1), operand(2)};
  if (is("bcopy"))
    return ByteOperation{Copy, operand(1), operand(0), operand(2)};
  if (isa<MemSetInst>(call) || is("memset __memset_chk")) {
    const auto *byte = dyn_cast<Constant>(operand(1));
    return ByteOperation{Zero, operand(0), nullptr, operand(2),
                         byte && byte->isNullValue() ? nullptr : operand(1)};
  }
  if (is("bzero explicit_bzero __explicit_bzero_chk"))
    return ByteOperation{Zero, operand(0), nullptr, operand(1)};
  if (is("free munmap"))
    return ByteOperation{Release, operand(0), nullptr, is("free") ? nullptr : operand(1)};
  if (callee->getName().starts_with("_ZdlPv") || callee->getName().starts_with("_ZdaPv"))
    return ByteOperation{
        Release, operand(0), nullptr,
        is("_ZdlPvm _ZdaPvm _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t") ? operand(1) : nullptr};
  if (is("realloc reallocarray"))
    return ByteOperation{Move, const_cast<CallBase *>(&call), operand(0)};
  return std::nullopt;
}

} // namespace cleave
