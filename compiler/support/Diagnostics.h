// Places in the user's source, and what is said about them.
#pragma once

#include "support/Llvm.h"

namespace cleave {

struct Place {
  std::string file;
  std::string directory;
  unsigned line = 0;
  unsigned column = 0;
  /// False in a system header, or in a library that the user did not write.
  bool isUsers = true;

  auto operator<=>(const Place &) const = default;
};

/// Where `value` is declared or computed. A value with no place takes that of its first use.
Place placeOf(const Value &value);

/// The name that the user gave to a variable or function; empty if it has none.
std::string sourceName(const Value &value);

/// The library function that the user's code called, if the instruction has been inlined from one.
std::string inlinedLibraryName(const Instruction &instruction);

struct Note {
  Place place;
  std::string message;

  bool operator==(const Note &) const = default;
};

enum class Severity : uint8_t { Error, Warning };

struct Diagnostic {
  Place place;
  std::string message;
  std::vector<Note> notes;
  std::string help;
  Severity severity = Severity::Error;
  /// The fault lies within a library that is called here. One such error for a line is enough.
  bool isWithinLibrary = false;
};

/// Keeps each diagnostic once, however many specialisations of a function share it.
class Diagnostics {
public:
  void add(Diagnostic diagnostic);
  void error(const Value &at, const Twine &message, const Twine &help = "");

  [[nodiscard]] bool hasErrors() const;
  [[nodiscard]] std::vector<Diagnostic> inSourceOrder() const;

private:
  std::map<std::tuple<std::string, unsigned, std::string>, Diagnostic> found;
};

/// Ends the build if an invariant of the compiler does not hold, since the output could be unsafe.
void require(bool invariant, const char *what);

} // namespace cleave
