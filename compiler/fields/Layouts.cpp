#include "fields/Layouts.h"

namespace cleave {
namespace {

uint64_t number(const json::Object &object, StringRef key) { return *object.getInteger(key); }

auto objectsIn(const json::Object &object, StringRef key) {
  return map_range(*object.getArray(key), [](const json::Value &item) -> const json::Object & {
    return *item.getAsObject();
  });
}

} // namespace

bool Layout::forEachField(uint64_t begin, uint64_t end, Visitor visit) const {
  for (uint64_t start = alignDown(begin, size); start < end; start += size) {
    for (const Field *field : fields)
      if (std::max(begin, start + field->offset) <
              std::min(end, start + field->offset + field->size) &&
          !visit(start, *field))
        return false;
    for (const Part &part : parts) {
      const uint64_t first = start + part.offset;
      const uint64_t from = std::max(begin, first);
      const uint64_t to = std::min(end, first + part.size);
      const auto shifted = [&](uint64_t at, const Field &field) {
        return visit(first + at, field);
      };
      if (from < to && !part.layout->forEachField(from - first, to - first, shifted))
        return false;
    }
  }
  return true;
}

const Field *Layout::fieldIn(uint64_t begin, uint64_t end) const {
  const Field *first = nullptr;
  forEachField(begin, std::min(end, begin + size), [&](uint64_t, const Field &field) {
    first = &field;
    return false;
  });
  return first;
}

const Layout &Layouts::parse(StringRef description) {
  if (const auto known = layouts.find(description); known != layouts.end())
    return known->second;
  Expected<json::Value> parsed = json::parse(description);
  require(parsed && parsed->getAsObject(), "a layout is a JSON object");
  return read(*parsed->getAsObject());
}

const Layout &Layouts::read(const json::Object &description) {
  const auto [entry, isNew] =
      layouts.try_emplace(formatv("{0}", json::Value(json::Object(description))).str());
  Layout &layout = entry->second;
  if (!isNew)
    return layout;
  layout.name = *description.getString("name");
  layout.size = number(description, "size");
  DenseMap<Color, uint64_t> twinSizes;
  for (const json::Object &each : objectsIn(description, "fields")) {
    Field &field = fields.emplace_back(Field{.owner = &layout,
                                             .id = unsigned(fields.size()),
                                             .name = each.getString("name")->str(),
                                             .color = colors.intern(*each.getString("color")),
                                             .offset = number(each, "offset"),
                                             .size = number(each, "size"),
                                             .align = Align(number(each, "align")),
                                             .isPinned = each.get("pinned") != nullptr});
    for (const json::Value &offset : *each.getArray("pointers"))
      field.pointers.push_back(*offset.getAsInteger());
    field.offsetInTwin = alignTo(twinSizes[field.color], field.align);
    twinSizes[field.color] = field.offsetInTwin + field.size;
    layout.fields.push_back(&field);
  }
  for (const json::Object &part : objectsIn(description, "parts"))
    layout.parts.push_back(
        {number(part, "offset"), number(part, "size"), &read(*part.getObject("layout"))});
  return layout;
}

} // namespace cleave
