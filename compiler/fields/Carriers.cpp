// Follows structs with colored fields through code that does not know their type, such as a
// container of `void *` or a wrapper of `free`.
//
// From where a pointer loses the type, the search goes forward. From where one takes it on, it also
// goes back to the allocation. Memory is told apart by variable and by field, not by object.
//
// C++ has its own search, which stays out of memory: all vectors, say, share their fields.
#include "colors/Operation.h"
#include "fields/Fields.h"
#include "support/Origins.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace cleave {
namespace {

/// The struct type and the member that a step selects last, if it selects one.
std::optional<std::pair<StructType *, unsigned>> memberAt(const GEPOperator &step) {
  std::optional<std::pair<StructType *, unsigned>> member;
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index)
    if (StructType *record = index.getStructTypeOrNull())
      member = {record, cast<ConstantInt>(index.getOperand())->getZExtValue()};
  return member;
}

/// The innermost class and the offset in it that an access's alias tag names, if it names a member.
std::optional<std::pair<const MDNode *, unsigned>> taggedMember(const MDNode &tag) {
  const auto number = [](const MDNode &node, unsigned index) {
    return mdconst::extract<ConstantInt>(node.getOperand(index))->getZExtValue();
  };
  // A tag is {class, type, offset}, and a class is {name, type, offset, type, offset...}.
  const auto *record = cast<MDNode>(tag.getOperand(0));
  uint64_t offset = number(tag, 2);
  while (record != tag.getOperand(1) && record->getNumOperands() > 2) {
    unsigned member = 1;
    while (member + 3 < record->getNumOperands() && number(*record, member + 3) <= offset)
      member += 2;
    if (record->getOperand(member) == tag.getOperand(1))
      return std::pair(record, unsigned(offset));
    offset -= number(*record, member + 1);
    record = cast<MDNode>(record->getOperand(member));
  }
  return std::nullopt;
}

/// Names for the places that pointers are kept in, and for the arrays that structs hold.
class Cells {
public:
  unsigned at(const Value &address) {
    if (const auto *step = dyn_cast<GEPOperator>(&address)) {
      const auto member = memberAt(*step);
      return member ? firstIn(member->first->getElementType(member->second), *member)
                    : at(*step->getPointerOperand());
    }
    if (isMark(address))
      return at(*cast<User>(address).getOperand(0));
    if (const auto *load = dyn_cast<LoadInst>(&address))
      return number({nullptr, at(*load->getPointerOperand())});
    if (const auto *global = dyn_cast<GlobalVariable>(&address))
      return firstIn(global->getValueType(), {global, 0});
    const auto *local = dyn_cast<AllocaInst>(&address);
    return local ? firstIn(local->getAllocatedType(), {local, 0}) : number({&address, 0});
  }

  unsigned addressOf(std::pair<StructType *, unsigned> member) {
    return number({member.first, ~member.second});
  }

  unsigned named(const void *owner, unsigned offset) { return number({owner, offset}); }

  void unite(unsigned left, unsigned right) { classes.unionSets(left, right); }
  unsigned leader(unsigned cell) { return classes.getOrInsertLeaderValue(cell); }

private:
  using Key = std::pair<const void *, unsigned>;

  unsigned number(Key key) { return numbers.try_emplace(key, numbers.size()).first->second; }

  /// An address that is not stepped any further is also that of the first member.
  unsigned firstIn(Type *type, Key whole) {
    if (auto *record = dyn_cast<StructType>(type); record && record->getNumElements() > 0)
      return firstIn(record->getElementType(0), {record, 0});
    return type->isArrayTy() ? firstIn(type->getArrayElementType(), whole) : number(whole);
  }

  DenseMap<Key, unsigned> numbers;
  EquivalenceClasses<unsigned> classes;
};

const Function *definedCallee(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

SmallVector<const CallBase *> directCallsOf(const Function &function) {
  SmallVector<const CallBase *> calls;
  for (const User *user : function.users())
    if (const auto *call = dyn_cast<CallBase>(user); call && call->getCalledFunction() == &function)
      calls.push_back(call);
  return calls;
}

class Search {
public:
  Search(const Module &module, bool isTyped) : sizes(module.getDataLayout()), isTyped(isTyped) {
    if (isTyped)
      return;
    uniteOutParameters(module);
    for (const Function &function : module)
      if (languageOf(function) == Language::Cxx)
        uniteMembers(function);
    for (const Function &function : module)
      for (const Instruction &instruction : instructions(function))
        index(instruction);
  }

  DenseMap<const Value *, LayoutSet> run(const Marks &marks) {
    for (const auto &[pointer, found] : marks)
      for (const Mark &mark : found)
        if (mark.isTyped == isTyped)
          visit(*pointer, *mark.layout, !mark.isErased);
    while (!pending.empty()) {
      const auto [pointer, layout, goesBack] = pending.pop_back_val();
      if (goesBack)
        followDefinition(*pointer, *layout);
      else
        for (const Use &use : pointer->uses())
          followUse(use, *layout);
    }
    return std::move(carriers);
  }

private:
  struct Accesses {
    std::vector<const Value *> read;
    std::vector<const Value *> written;
  };

  /// `void **out` is whichever variables its callers pass.
  void uniteOutParameters(const Module &module) {
    const auto keepsPointer = [](const Use &use) {
      const auto *access = dyn_cast<Instruction>(use.getUser());
      return getLoadStorePointerOperand(access) == use && getLoadStoreType(access)->isPointerTy();
    };
    for (const Function &function : module)
      for (const Argument &parameter : function.args())
        if (any_of(parameter.uses(), keepsPointer))
          for (const CallBase *call : directCallsOf(function))
            cells.unite(cells.at(parameter), cells.at(*call->getArgOperand(parameter.getArgNo())));
  }

  /// In C++ the step to a first member has been folded away, so only its alias tag shows it. Under
  /// -fno-strict-aliasing there are none, and all such members are one.
  void uniteMembers(const Function &function) {
    const bool hasTags = any_of(instructions(function), [](const Instruction &each) {
      return each.hasMetadata(LLVMContext::MD_tbaa);
    });
    for (const Instruction &access : instructions(function)) {
      const Value *address = getLoadStorePointerOperand(&access);
      if (!address || !getLoadStoreType(&access)->isPointerTy())
        continue;
      const MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
      if (const auto member = tag ? taggedMember(*tag) : std::nullopt)
        cells.unite(cells.at(*address), cells.named(member->first, member->second));
      else if (const auto *step = dyn_cast<GEPOperator>(address);
               !hasTags && !(step && memberAt(*step)))
        cells.unite(cells.at(*address), cells.named(function.getParent(), 0));
    }
  }

  void index(const Instruction &instruction) {
    if (const Value *address = getLoadStorePointerOperand(&instruction);
        address && getLoadStoreType(&instruction)->isPointerTy()) {
      Accesses &cell = accesses[cells.leader(cells.at(*address))];
      if (isa<LoadInst>(instruction))
        cell.read.push_back(&instruction);
      else
        cell.written.push_back(instruction.getOperand(0));
    } else if (const auto *step = dyn_cast<GEPOperator>(&instruction)) {
      if (const auto member = memberAt(*step))
        accesses[cells.leader(cells.addressOf(*member))].read.push_back(step);
    }
  }

  void visit(const Value &pointer, const Layout &layout, bool goesBack = false) {
    if (isa<ConstantData, Function>(pointer))
      return;
    if (carriers[&pointer].insert(&layout))
      pending.emplace_back(&pointer, &layout, false);
    if (goesBack && followedBack.insert({&pointer, &layout}).second)
      pending.emplace_back(&pointer, &layout, true);
  }

  void visitCell(unsigned cell, const Layout &layout, bool goesBack) {
    cell = cells.leader(cell);
    if (isTyped || !visitedCells.insert({cell, &layout, goesBack}).second)
      return;
    for (const Value *read : accesses[cell].read)
      visit(*read, layout);
    if (goesBack)
      for (const Value *written : accesses[cell].written)
        visit(*written, layout, true);
  }

  static bool passesOn(const Value &value) {
    return isMark(value) ||
           isa<PHINode, SelectInst, IntToPtrInst, PtrToIntInst, InsertValueInst, ExtractValueInst,
               FreezeInst>(value) ||
           is_contained<unsigned>({Instruction::Add, Instruction::And, Instruction::Or},
                                  Operator::getOpcode(&value));
  }

  static bool returnsItsArgument(const CallBase &call) {
    const auto operation = byteOperation(call);
    return operation && call.getType()->isPointerTy();
  }

  void followDefinition(const Value &pointer, const Layout &layout) {
    if (const auto *step = dyn_cast<GEPOperator>(&pointer)) {
      if (const auto member = memberAt(*step))
        visitCell(cells.addressOf(*member), layout, false);
      visit(*step->getPointerOperand(), layout, true);
    } else if (passesOn(pointer)) {
      for (const Value *operand : cast<User>(pointer).operand_values())
        if (holdsPointer(*operand->getType())
                ? !isMark(pointer) || operand == cast<User>(pointer).getOperand(0)
                : operand->getType()->isIntegerTy(64) && passesOn(*operand))
          visit(*operand, layout, true);
    } else if (const auto *load = dyn_cast<LoadInst>(&pointer)) {
      visitCell(cells.at(*load->getPointerOperand()), layout, true);
    } else if (const auto *parameter = dyn_cast<Argument>(&pointer)) {
      for (const CallBase *call : directCallsOf(*parameter->getParent()))
        visit(*call->getArgOperand(parameter->getArgNo()), layout, true);
    } else if (const auto *call = dyn_cast<CallBase>(&pointer)) {
      if (returnsItsArgument(*call))
        visit(*call->getArgOperand(0), layout, true);
      if (const Function *callee = definedCallee(*call))
        for (const BasicBlock &block : *callee)
          if (const auto *exit = dyn_cast<ReturnInst>(block.getTerminator())) {
            returnedBack.insert(exit);
            visit(*exit->getReturnValue(), layout, true);
          }
    }
  }

  void followUse(const Use &use, const Layout &layout) {
    const User &user = *use.getUser();
    if (const auto *step = dyn_cast<GEPOperator>(&user)) {
      if (use == step->getPointerOperand())
        followStep(*step, layout);
    } else if (passesOn(user)) {
      visit(user, layout);
    } else if (const auto *store = dyn_cast<StoreInst>(&user)) {
      if (use.getOperandNo() == 0 && use->getType()->isPointerTy())
        visitCell(cells.at(*store->getPointerOperand()), layout, false);
    } else if (const auto *exit = dyn_cast<ReturnInst>(&user)) {
      // A wrapper of `malloc` has other callers too, whose results are not these structs.
      if (!returnedBack.contains(exit))
        for (const CallBase *call : directCallsOf(*exit->getFunction()))
          visit(*call, layout);
    } else if (const auto *call = dyn_cast<CallBase>(&user); call && call->isArgOperand(&use)) {
      followArgument(*call, use, layout);
    }
  }

  /// The address of an ordinary member does not lead to the colored ones.
  void followStep(const GEPOperator &step, const Layout &layout) {
    const auto member = memberAt(step);
    if (!member)
      return visit(step, layout);
    const StructLayout &record = *sizes.getStructLayout(member->first);
    for (const Layout::Part &part : layout.parts)
      if (record.getSizeInBytes() == layout.size &&
          record.getElementOffset(member->second) == part.offset)
        visit(step, *part.layout);
  }

  void followArgument(const CallBase &call, const Use &argument, const Layout &layout) {
    const Function *callee = definedCallee(call);
    if (callee && argument.getOperandNo() < callee->arg_size())
      visit(*callee->getArg(argument.getOperandNo()), layout);
    const auto operation = byteOperation(call);
    if (operation && operation->source == argument)
      visit(*operation->destination, layout, true);
    if (returnsItsArgument(call) && argument.getOperandNo() == 0)
      visit(call, layout);
  }

  const DataLayout &sizes;
  const bool isTyped;
  Cells cells;
  DenseMap<unsigned, Accesses> accesses;
  DenseMap<const Value *, LayoutSet> carriers;
  DenseSet<std::pair<const Value *, const Layout *>> followedBack;
  DenseSet<const ReturnInst *> returnedBack;
  std::set<std::tuple<unsigned, const Layout *, bool>> visitedCells;
  SmallVector<std::tuple<const Value *, const Layout *, bool>> pending;
};

} // namespace

DenseMap<const Value *, LayoutSet> findCarriers(Module &module, const Marks &marks) {
  auto carriers = Search(module, false).run(marks);
  for (const auto &[pointer, layouts] : Search(module, true).run(marks))
    carriers[pointer].insert_range(layouts);
  return carriers;
}

} // namespace cleave
