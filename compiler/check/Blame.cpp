// Puts an error at the user's own line, in the words of the user's language.
#include "check/Rules.h"
#include "support/Origins.h"

#include <llvm/Analysis/ValueTracking.h>

namespace cleave {
namespace {

/// The functions of <cleave.h> have other names in Rust.
std::string inWordsOfRust(std::string text) {
  for (const auto &[ofC, ofRust] : std::initializer_list<std::pair<StringRef, StringRef>>{
           {"cleave_declassify or cleave_declassify_bytes", "cleave::declassify"},
           {"cleave_declassify_bytes", "cleave::declassify"},
           {"cleave_classify_bytes", "cleave::classify"},
           {"cleave_", "cleave::"}})
    for (size_t at = text.find(ofC); at != std::string::npos; at = text.find(ofC))
      text.replace(at, ofC.size(), ofRust);
  return text;
}

bool isDestination(const Instance &instance, const Instruction &use, const Value &object) {
  const Operation &operation = instance.shape.operation(use);
  const auto *call = dyn_cast<CallBase>(&use);
  return any_of(enumerate(operation.operands), [&](const auto &each) {
    const auto &[index, operand] = each;
    return getUnderlyingObject(operand.value) == &object &&
           (operand.access == Access::Write ||
            (operation.kind == Kind::Call && call->paramHasAttr(index, Attribute::StructRet)));
  });
}

/// What gave a value its color. A demand may color a branch in turn, which is then on record as the
/// cause of all that it chooses. The value's first use in the enclave stands for that demand.
const Instruction *causeIn(const Instance &instance, const Value &value) {
  if (!isa<Instruction>(value))
    return nullptr;
  const unsigned slot = instance.shape.slot(value);
  const Instruction *cause = instance.placement.causes[slot];
  if (!isa_and_present<BranchInst, SwitchInst>(cause) || !instance.placement.demands[slot])
    return cause;
  for (const Instruction *use : instance.shape.instructions)
    if (is_contained(use->operand_values(), &value) && instance.color(*use))
      return use;
  return cause;
}

/// Where an enclave uses what is read from a local, if only that has put the local there.
const Instruction *readerOf(const Instance &instance, const Value &local) {
  const auto causeOf = [&](const Value &value) { return causeIn(instance, value); };
  const Instruction *reader = nullptr;
  SmallPtrSet<const Value *, 8> seen;
  const Value *object = &local;
  for (const Value *next = &local; next && causeOf(*next) && seen.insert(next).second;) {
    const Instruction &use = *causeOf(*next);
    const Kind kind = instance.shape.operation(use).kind;
    if (use.isTerminator() || kind == Kind::Place || isDestination(instance, use, *object))
      break;
    next = causeOf(use) ? &use : nullptr;
    for (const Value *operand : use.operand_values())
      if (const Value *other = getUnderlyingObject(operand);
          isa<AllocaInst>(other) && isDestination(instance, use, *other) && causeOf(*other) != &use)
        next = object = other;
    reader = &use;
  }
  return reader;
}

/// An enclave adopts what it reads. If the host has filled that, the fault is the reading.
bool blameReader(const Program &program, const Instance &instance, const Instruction &site,
                 Diagnostics &diagnostics) {
  for (const Value *operand : site.operand_values()) {
    const Value *local = getUnderlyingObject(operand);
    const Instruction *reader =
        isa<AllocaInst>(local) && instance.color(*local) ? readerOf(instance, *local) : nullptr;
    if (!reader || !placeOf(*reader).isUsers || placeOf(*reader).line <= placeOf(site).line)
      continue;
    const bool isRust = languageOf(instance.function()) == Language::Rust;
    diagnostics.add({.place = placeOf(*reader),
                     .message = "an unchecked host value is used in " +
                                program.enclaveName(instance.color(*local)),
                     .notes = {{placeOf(site), "the host uses the same object here"}},
                     .help = isRust ? "bring it in with cleave::classify and check it there"
                                    : "bring it in with cleave_classify or cleave_classify_bytes, "
                                      "and check it there",
                     .isWithinLibrary = true});
    return true;
  }
  return false;
}

} // namespace

void refuseAt(const Program &program, const Instance &instance, const Instruction &at,
              Diagnostic diagnostic, Diagnostics &diagnostics) {
  if (languageOf(instance.function()) == Language::Rust) {
    diagnostic.message = inWordsOfRust(diagnostic.message);
    diagnostic.help = inWordsOfRust(diagnostic.help);
  }
  const auto report = [&](const Instance &user, const Instruction &site, std::string library) {
    if (!isC(user.function()) && blameReader(program, user, site, diagnostics))
      return;
    Diagnostic placed = diagnostic;
    placed.place = placeOf(site);
    if (std::string inlined = inlinedLibraryName(site); !inlined.empty())
      library = std::move(inlined);
    placed.isWithinLibrary = !library.empty();
    if (placed.isWithinLibrary && !library.starts_with("cleave::") &&
        !placed.message.contains(library))
      placed.message += ", within '" + library + "'";
    diagnostics.add(placed);
  };
  if (const Place own = placeOf(at); isC(instance.function()) || (own.line && own.isUsers))
    return report(instance, at, "");
  bool isReported = false;
  SetVector<const Instance *> libraries;
  libraries.insert(&instance);
  for (size_t next = 0; next < libraries.size(); ++next)
    for (const auto &[caller, site] : libraries[next]->callers)
      if (const Place place = placeOf(*site); place.line && place.isUsers) {
        report(*caller, *site, sourceName(libraries[next]->function()));
        isReported = true;
      } else {
        libraries.insert(caller);
      }
  if (isReported)
    return;
  // A library's own entry, such as the start of a thread, has no caller to blame.
  diagnostic.place = diagnostic.notes.empty() ? placeOf(at) : diagnostic.notes.back().place;
  // Nor has the initialiser of a global, but there is the global.
  if (const auto *store = dyn_cast<StoreInst>(&at);
      store && isa<GlobalVariable>(getUnderlyingObject(store->getPointerOperand())))
    if (const Place global = placeOf(*getUnderlyingObject(store->getPointerOperand()));
        global.isUsers)
      diagnostic.place = global;
  diagnostic.isWithinLibrary = true;
  diagnostics.add(diagnostic);
}

} // namespace cleave
