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

} // namespace

void refuseAt(const Instance &instance, const Instruction &at, Diagnostic diagnostic,
              Diagnostics &diagnostics) {
  if (languageOf(instance.function()) == Language::Rust) {
    diagnostic.message = inWordsOfRust(diagnostic.message);
    diagnostic.help = inWordsOfRust(diagnostic.help);
  }
  const auto report = [&](const Instruction &site, std::string library) {
    Diagnostic placed = diagnostic;
    placed.place = placeOf(site);
    if (std::string inlined = inlinedLibraryName(site); !inlined.empty())
      library = std::move(inlined);
    placed.isWithinLibrary = !library.empty();
    if (placed.isWithinLibrary && !StringRef(library).starts_with("cleave::"))
      placed.message += ", within '" + library + "'";
    diagnostics.add(placed);
  };
  if (const Place own = placeOf(at); isC(instance.function()) || (own.line && own.isUsers))
    return report(at, "");
  bool isReported = false;
  SetVector<const Instance *> libraries;
  libraries.insert(&instance);
  for (size_t next = 0; next < libraries.size(); ++next)
    for (const auto &[caller, site] : libraries[next]->callers)
      if (const Place place = placeOf(*site); place.line && place.isUsers) {
        report(*site, sourceName(libraries[next]->function()));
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
