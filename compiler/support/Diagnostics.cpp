#include "support/Diagnostics.h"

#include "support/Origins.h"

#include <llvm/IR/DebugInfo.h>

namespace cleave {
namespace {

Place placeIn(const DIFile *file, const DIScope *scope, unsigned line, unsigned column) {
  if (!file)
    return {};
  return {file->getFilename().str(), file->getDirectory().str(), line, std::max(column, 1U),
          isUsers(file, scope)};
}

/// Steps out of what libraries inline into the user's code. `inner` gets the last frame of that.
const DILocation *userFrame(const DILocation *location, const DILocation **inner = nullptr) {
  while (location->getInlinedAt() && (location->getScope()->getSubprogram()->isArtificial() ||
                                      !isUsers(location->getFile(), location->getScope()))) {
    if (inner)
      *inner = location;
    location = location->getInlinedAt();
  }
  return location;
}

const DIVariable *variableOf(const Value &value) {
  if (const auto *global = dyn_cast<GlobalVariable>(&value)) {
    SmallVector<DIGlobalVariableExpression *, 1> expressions;
    global->getDebugInfo(expressions);
    return expressions.empty() ? nullptr : expressions.front()->getVariable();
  }
  if (!isa<AllocaInst>(value))
    return nullptr;
  for (const DbgVariableRecord *record : findDVRDeclares(const_cast<Value *>(&value)))
    if (const DILocalVariable *variable = record->getVariable();
        isUsers(variable->getFile(), variable->getScope()))
      return variable;
  return nullptr;
}

Place ownPlace(const Value &value) {
  if (const DIVariable *variable = variableOf(value))
    return placeIn(variable->getFile(), variable->getScope(), variable->getLine(), 1);
  if (const auto *argument = dyn_cast<Argument>(&value))
    return ownPlace(*argument->getParent());
  if (const auto *function = dyn_cast<Function>(&value)) {
    const DISubprogram *subprogram = function->getSubprogram();
    return subprogram ? placeIn(subprogram->getFile(), subprogram, subprogram->getLine(), 1)
                      : Place{};
  }
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !instruction->getDebugLoc())
    return {};
  const DILocation *location = userFrame(instruction->getDebugLoc().get());
  return placeIn(location->getFile(), location->getScope(), location->getLine(),
                 location->getColumn());
}

} // namespace

Place placeOf(const Value &value) {
  SetVector<const Value *> nearby;
  nearby.insert(&value);
  for (size_t next = 0; next < nearby.size(); ++next) {
    if (Place place = ownPlace(*nearby[next]); place.line != 0)
      return place;
    if (nearby[next]->hasUseList())
      nearby.insert_range(nearby[next]->users());
  }
  const auto *instruction = dyn_cast<Instruction>(&value);
  return instruction ? ownPlace(*instruction->getFunction()) : Place{};
}

std::string sourceName(const Value &value) {
  if (StringRef file = value.getName();
      isa<Function>(value) && file.consume_front("_GLOBAL__sub_I_"))
    return "the constructors of " + file.str();
  if (const DIVariable *variable = variableOf(value))
    return variable->getName().str();
  if (const auto *function = dyn_cast<Function>(&value); function && function->getSubprogram())
    return qualifiedName(*function->getSubprogram());
  return isa<GlobalValue>(value) ? demangledName(value.getName()) : "";
}

std::string inlinedLibraryName(const Instruction &instruction) {
  const DILocation *inner = nullptr;
  if (instruction.getDebugLoc() && !isC(*instruction.getFunction()))
    userFrame(instruction.getDebugLoc().get(), &inner);
  return inner ? qualifiedName(*inner->getScope()->getSubprogram()) : "";
}

void Diagnostics::add(Diagnostic diagnostic) {
  const auto key = std::tuple(diagnostic.place.file, diagnostic.place.line,
                              diagnostic.isWithinLibrary ? "" : diagnostic.message);
  const auto [entry, isNew] = found.try_emplace(key, diagnostic);
  if (isNew || diagnostic.isWithinLibrary)
    return;
  // The same fault reached another way: its notes name the other calls that are to blame.
  constexpr size_t mostNotes = 24;
  std::vector<Note> &notes = entry->second.notes;
  for (Note &note : diagnostic.notes)
    if (notes.size() < mostNotes && !is_contained(notes, note))
      notes.push_back(std::move(note));
}

void Diagnostics::error(const Value &at, const Twine &message, const Twine &help) {
  add({.place = placeOf(at), .message = message.str(), .help = help.str()});
}

bool Diagnostics::hasErrors() const {
  return any_of(found, [](const auto &entry) { return entry.second.severity == Severity::Error; });
}

std::vector<Diagnostic> Diagnostics::inSourceOrder() const {
  std::vector<Diagnostic> all(std::from_range, make_second_range(found));
  const auto isAdrift = [](const Diagnostic &each) {
    return each.isWithinLibrary && !each.place.isUsers;
  };
  // Such an error follows from one that the user can see, if there is one.
  if (any_of(all, [&](const Diagnostic &each) {
        return each.severity == Severity::Error && !isAdrift(each);
      }))
    erase_if(all, isAdrift);
  return all;
}

void require(bool invariant, const char *what) {
  if (invariant)
    return;
  errs() << "cleave: internal error, please report it: expected that " << what << "\n";
  std::_Exit(2);
}

} // namespace cleave
