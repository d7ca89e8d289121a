// Where the colored fields of a struct lie, in the struct and in its twins.
#pragma once

#include "colors/Colors.h"

#include <llvm/Support/JSON.h>

namespace cleave {

struct Layout;

struct Field {
  const Layout *owner;
  /// Its position in `Layouts::fields`.
  unsigned id;
  std::string name;
  Color color;
  uint64_t offset;
  uint64_t size;
  Align align;
  /// Offsets within the field.
  std::vector<uint64_t> pointers;
  /// It is of a class that may own memory or point into itself, so its bytes are never copied.
  bool isPinned;
  /// A twin holds the fields of one color, closed up.
  uint64_t offsetInTwin;
  Place place;
};

/// A struct with colored fields, of its own or in its members.
struct Layout {
  /// A member that is such a struct, or an array of them.
  struct Part {
    uint64_t offset;
    uint64_t size;
    const Layout *layout;
  };
  /// Takes the offset of the struct that declares the field, and says whether to go on.
  using Visitor = function_ref<bool(uint64_t, const Field &)>;

  /// Visits the fields that overlap those bytes of an array of such structs. False if stopped.
  bool forEachField(uint64_t begin, uint64_t end, Visitor visit) const;
  /// The first of those fields, if there is one.
  [[nodiscard]] const Field *fieldIn(uint64_t begin, uint64_t end) const;

  std::string name;
  uint64_t size;
  std::vector<Field *> fields;
  std::vector<Part> parts;
};

using LayoutSet = SmallSetVector<const Layout *, 2>;

/// Reads the plugin's descriptions. Those that are alike, in any file, are of one struct.
class Layouts {
public:
  explicit Layouts(Colors &colors) : colors(colors) {}

  const Layout &parse(StringRef description);

  std::deque<Field> fields;

private:
  const Layout &read(const json::Object &description);

  Colors &colors;
  StringMap<Layout> layouts;
};

} // namespace cleave
