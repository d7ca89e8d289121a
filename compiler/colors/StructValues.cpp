//   define void @f(ptr sret(%S) %out, ptr byval(%S) %in)  =>  define %V @f.values(%V %in)
//
// where %V has the bytes of %S, padding included. @f remains, as a wrapper for indirect callers.
#include "colors/Colors.h"
#include "colors/Normalize.h"
#include "support/Origins.h"

namespace cleave {
namespace {

/// Larger structs stay in memory: as values they would be slow to compile and to pass.
constexpr uint64_t largestValue = 256;

void findPointers(Type *type, uint64_t offset, const DataLayout &layout,
                  DenseSet<uint64_t> &found) {
  if (type->isPointerTy())
    found.insert(offset);
  if (auto *record = dyn_cast<StructType>(type))
    for (unsigned field = 0; field < record->getNumElements(); ++field)
      findPointers(record->getElementType(field),
                   offset + layout.getStructLayout(record)->getElementOffset(field), layout, found);
  if (auto *array = dyn_cast<ArrayType>(type))
    for (uint64_t index = 0; index < array->getNumElements(); ++index)
      findPointers(array->getElementType(),
                   offset + (index * layout.getTypeAllocSize(array->getElementType())), layout,
                   found);
}

Type *structPassedAs(const Argument &argument) {
  return argument.hasByValAttr() ? argument.getParamByValType() : argument.getParamStructRetType();
}

/// Words and pointers that cover the struct; null if `argument` is not a small struct in memory.
Type *valueTypeOf(const Argument &argument) {
  const DataLayout &layout = argument.getParent()->getDataLayout();
  Type *type = argument.getType()->isPointerTy() ? structPassedAs(argument) : nullptr;
  if (!type || layout.getTypeAllocSize(type) > largestValue)
    return nullptr;
  DenseSet<uint64_t> pointers;
  findPointers(type, 0, layout, pointers);
  const uint64_t size = layout.getTypeAllocSize(type);
  SmallVector<Type *> parts;
  for (uint64_t offset = 0; offset < size;) {
    const uint64_t width = bit_floor(std::min<uint64_t>(size - offset, 8));
    parts.push_back(pointers.contains(offset) ? argument.getType()
                                              : Type::getIntNTy(type->getContext(), 8 * width));
    offset += width;
  }
  return StructType::get(type->getContext(), parts, /*isPacked=*/true);
}

/// Redirects the uses of `argument` to a new local.
AllocaInst *replaceWithLocal(Argument &argument, IRBuilder<> &atEntry) {
  AllocaInst *local = atEntry.CreateAlloca(structPassedAs(argument));
  local->setAlignment(std::max(local->getAlign(), argument.getParamAlign().valueOrOne()));
  argument.replaceAllUsesWith(local);
  return local;
}

SmallVector<ReturnInst *> returnsOf(Function &function) {
  SmallVector<ReturnInst *> returns;
  for (BasicBlock &block : function)
    if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()))
      returns.push_back(exit);
  return returns;
}

/// Calls `values` with arguments that were meant for `original`.
Value *callWithValues(IRBuilder<> &builder, Function &original, Function &values,
                      ArrayRef<Value *> actuals) {
  SmallVector<Value *> arguments;
  Value *result = nullptr;
  for (const auto &[formal, actual] : zip(original.args(), actuals)) {
    Type *type = valueTypeOf(formal);
    if (type && formal.hasStructRetAttr())
      result = actual;
    else
      arguments.push_back(type ? builder.CreateAlignedLoad(type, actual, Align()) : actual);
  }
  CallInst *call = builder.CreateCall(&values, arguments);
  call->setAttributes(values.getAttributes().removeFnAttributes(call->getContext()));
  if (!result)
    return call->getType()->isVoidTy() ? nullptr : call;
  builder.CreateAlignedStore(call, result, Align());
  return nullptr;
}

Function *declareWithValues(Function &original) {
  LLVMContext &context = original.getContext();
  const AttributeList attributes = original.getAttributes();
  Type *result = original.getReturnType();
  SmallVector<Type *> parameters;
  SmallVector<AttributeSet> parameterAttributes;
  for (const Argument &formal : original.args()) {
    Type *type = valueTypeOf(formal);
    if (type && formal.hasStructRetAttr()) {
      result = type;
      continue;
    }
    parameters.push_back(type ? type : formal.getType());
    parameterAttributes.push_back(type ? AttributeSet()
                                       : attributes.getParamAttrs(formal.getArgNo()));
  }
  Function *values =
      Function::Create(FunctionType::get(result, parameters, false), Function::InternalLinkage,
                       original.getName() + ".values", original.getParent());
  values->setAttributes(AttributeList::get(context, attributes.getFnAttrs(),
                                           attributes.getRetAttrs(), parameterAttributes));
  values->setSubprogram(original.getSubprogram());
  original.setSubprogram(nullptr);
  return values;
}

void moveBody(Function &original, Function &values) {
  values.splice(values.begin(), &original);
  IRBuilder<> atEntry(&values.front(), values.front().begin());
  atEntry.SetCurrentDebugLocation({});
  Argument *next = values.arg_begin();
  for (Argument &formal : original.args()) {
    Type *type = valueTypeOf(formal);
    if (!type) {
      formal.replaceAllUsesWith(next++);
      continue;
    }
    AllocaInst *local = replaceWithLocal(formal, atEntry);
    if (formal.hasByValAttr()) {
      atEntry.CreateAlignedStore(next++, local, local->getAlign());
      continue;
    }
    for (ReturnInst *exit : returnsOf(values)) {
      IRBuilder<> builder(exit);
      builder.CreateRet(builder.CreateAlignedLoad(type, local, local->getAlign()));
      exit->eraseFromParent();
    }
  }
}

void passAsValues(Function &original) {
  Function *values = declareWithValues(original);
  moveBody(original, *values);
  for (User *user : SmallSetVector<User *, 8>(original.user_begin(), original.user_end())) {
    auto *call = dyn_cast<CallInst>(user);
    if (!call || call->getCalledFunction() != &original)
      continue;
    IRBuilder<> builder(call);
    const SmallVector<Value *> actuals(call->args());
    if (Value *result = callWithValues(builder, original, *values, actuals))
      call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
  IRBuilder<> builder(BasicBlock::Create(original.getContext(), "", &original));
  const SmallVector<Value *> formals(make_pointer_range(original.args()));
  builder.CreateRet(callWithValues(builder, original, *values, formals));
}

/// A colored struct that is passed or returned in memory needs a stack slot to carry its color.
void copyIfColored(Argument &argument) {
  if (none_of(argument.users(),
              [](const User *user) { return !annotatedColor(*cast<Instruction>(user)).empty(); }))
    return;
  Function &function = *argument.getParent();
  IRBuilder<> atEntry(&function.front(), function.front().begin());
  AllocaInst *local = replaceWithLocal(argument, atEntry);
  const uint64_t size = function.getDataLayout().getTypeAllocSize(local->getAllocatedType());
  if (argument.hasByValAttr())
    atEntry.CreateMemCpy(local, {}, &argument, {}, size);
  else
    for (ReturnInst *exit : returnsOf(function))
      IRBuilder<>(exit).CreateMemCpy(&argument, {}, local, {}, size);
}

bool canChangeSignature(const Function &function) {
  return isC(function) && !function.isVarArg() && !function.isInterposable() &&
         !function.hasPersonalityFn() && none_of(function, [](const BasicBlock &block) {
           return block.hasAddressTaken() || block.getTerminatingMustTailCall();
         });
}

} // namespace

void passStructsAsValues(Module &module) {
  const auto annotated = annotatedGlobals(module, layoutPrefix);
  const DenseSet<const GlobalValue *> returnsFields(from_range, make_first_range(annotated));
  for (Function *function : SmallVector<Function *>(make_pointer_range(module)))
    if (!function->isDeclaration() && !isLibrary(*function) && !returnsFields.contains(function) &&
        canChangeSignature(*function) && any_of(function->args(), valueTypeOf))
      passAsValues(*function);
  for (Function &function : module)
    for (Argument &argument : function.args())
      if (argument.hasByValAttr() || argument.hasStructRetAttr())
        copyIfColored(argument);
}

} // namespace cleave
