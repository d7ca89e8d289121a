#include "colors/VirtualTables.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

constexpr StringLiteral classTag = "cleave.class";

void tagLoads(Value &address, MDNode *tag) {
  for (User *user : address.users())
    if (auto *load = dyn_cast<LoadInst>(user))
      load->setMetadata(classTag, tag);
    else if (isa<GetElementPtrInst>(user))
      tagLoads(*user, tag);
}

/// Where objects of the load's class point into the table. In Rust that is its start.
std::optional<SmallVector<int64_t, 2>> addressPoints(const GlobalVariable &table,
                                                     const LoadInst &load) {
  if (table.getName().starts_with("vtable."))
    return {{0}};
  SmallVector<MDNode *> types;
  table.getMetadata(LLVMContext::MD_type, types);
  const MDNode *tag = load.getMetadata(classTag);
  if (types.empty() || !tag)
    return std::nullopt;
  SmallVector<int64_t, 2> points;
  for (const MDNode *type : types)
    if (type->getOperand(1) == tag->getOperand(0))
      points.push_back(mdconst::extract<ConstantInt>(type->getOperand(0))->getSExtValue());
  return points;
}

} // namespace

void readTypeTests(Module &module) {
  for (Function &tester : module) {
    if (!is_contained({Intrinsic::type_test, Intrinsic::public_type_test}, tester.getIntrinsicID()))
      continue;
    for (User *test : make_early_inc_range(tester.users())) {
      Metadata *name = cast<MetadataAsValue>(test->getOperand(1))->getMetadata();
      if (isa<Instruction>(test->getOperand(0)))
        tagLoads(*test->getOperand(0), MDNode::get(module.getContext(), name));
      test->replaceAllUsesWith(ConstantInt::getTrue(module.getContext()));
      cast<Instruction>(test)->eraseFromParent();
    }
  }
}

std::optional<SmallVector<const Constant *>> slotsIn(const GlobalVariable &table,
                                                     const LoadInst &load) {
  const DataLayout &layout = table.getDataLayout();
  int64_t offset = 0;
  const Value *base = GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, layout);
  const auto points = addressPoints(table, load);
  if (!points || isa<GEPOperator, Constant>(base) || !load.getType()->isPointerTy())
    return std::nullopt;
  SmallVector<const Constant *> slots;
  for (const int64_t point : *points)
    if (const Constant *slot = ConstantFoldLoadFromConst(
            const_cast<Constant *>(table.getInitializer()), load.getType(),
            APInt(64, point + offset, /*isSigned=*/true), layout))
      slots.push_back(slot);
  return slots;
}

} // namespace cleave
