#include "support/Origins.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

namespace cleave {
namespace {

constexpr StringLiteral languageTag = "cleave-language";
constexpr StringLiteral mainTag = "cleave-main";

Language languageOf(const Module &unit) {
  for (const DICompileUnit *source : unit.debug_compile_units()) {
    const auto language = dwarf::SourceLanguage(source->getSourceLanguage().getName());
    if (language == dwarf::DW_LANG_Rust)
      return Language::Rust;
    if (dwarf::isCPlusPlus(language))
      return Language::Cxx;
  }
  return Language::C;
}

bool isInCleaveCrate(const DIScope *scope) {
  const DIScope *outermost = nullptr;
  for (; scope; scope = scope->getScope())
    if (isa<DINamespace>(scope))
      outermost = scope;
  return outermost && outermost->getName() == "cleave" && !outermost->getFile();
}

/// `vector<int>::at` becomes `vector::at`. Rust's `<T as Trait>::f` stays.
std::string withoutTemplateArguments(StringRef name) {
  std::string result;
  unsigned depth = 0;
  for (const auto &[index, letter] : enumerate(name)) {
    const StringRef kept(result);
    const bool isOperator = kept.rtrim("<=-").ends_with("operator") && !kept.ends_with("<<");
    if (letter == '<' && index > 0 && (depth > 0 || !isOperator))
      ++depth;
    else if (depth == 0)
      result += letter;
    else if (letter == '>' && name[index - 1] != '-')
      --depth;
  }
  return StringRef(result).rtrim(": ").str();
}

} // namespace

void tagLanguage(Module &unit) {
  const Language language = languageOf(unit);
  for (Function &function : unit)
    if (!function.isDeclaration())
      setLanguage(function, language);
}

void setLanguage(Function &function, Language language) {
  if (language != Language::C)
    function.addFnAttr(languageTag, language == Language::Rust ? "rust" : "c++");
}

Language languageOf(const Function &function) {
  const StringRef tag = function.getFnAttribute(languageTag).getValueAsString();
  if (tag.empty())
    return Language::C;
  return tag == "rust" ? Language::Rust : Language::Cxx;
}

bool isUsers(const DIFile *file, const DIScope *scope) {
  static const Regex elsewhere("^/usr/include/|/include/c\\+\\+/|/lib/(clang|gcc)/|"
                               "/lib/cleave/include/|^/rustc/|^/rust/deps/|/rustlib/src/|"
                               "^/cargo/registry/|/registry/src/|/git/checkouts/");
  static DenseMap<const DIFile *, bool> known;
  if (!file)
    return false;
  const auto [entry, isNew] = known.try_emplace(file);
  if (const StringRef name = file->getFilename(); isNew)
    entry->second = !elsewhere.match(
        name.starts_with("/") ? name.str() : (file->getDirectory() + "/" + name).str());
  return entry->second && !(file->getFilename().ends_with(".rs") && isInCleaveCrate(scope));
}

bool isUsers(const Function &function) {
  const DISubprogram *source = function.getSubprogram();
  return isC(function) || (source && isUsers(source->getFile(), source));
}

std::string qualifiedName(const DIScope &scope) {
  std::string name;
  for (const DIScope *part = &scope; part && !isa<DIFile, DICompileUnit>(part);
       part = part->getScope())
    if (const StringRef own = part->getName();
        !own.empty() && !own.starts_with("{impl#") && own != "__cxx11")
      name = withoutTemplateArguments(own) + (name.empty() ? "" : "::") + name;
  return name;
}

std::string demangledName(StringRef symbol) {
  const std::string mangled = symbol.str();
  ItaniumPartialDemangler parts;
  if (parts.partialDemangle(mangled.c_str()) || !parts.isFunction())
    return demangle(mangled);
  const std::unique_ptr<char, decltype(&free)> name(parts.getFunctionName(nullptr, nullptr), free);
  return withoutTemplateArguments(Regex("__cxx11::|\\[abi:[a-z0-9]*\\]").sub("", name.get()));
}

bool isMain(const Function &function) {
  return function.getName() == "main" || function.hasFnAttribute(mainTag);
}

void markAsMain(Function &function) { function.addFnAttr(mainTag); }

} // namespace cleave
