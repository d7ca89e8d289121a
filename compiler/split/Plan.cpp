#include "split/Plan.h"

#include "check/Rules.h"

namespace cleave {
namespace {

std::string text(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

json::Value at(const Place &place, std::initializer_list<json::Object::KV> others = {}) {
  json::Object fields(others);
  fields["file"] = text(place.file);
  fields["directory"] = text(place.directory);
  fields["line"] = place.line;
  fields["column"] = place.column;
  return fields;
}

json::Value crossing(const Instance &instance, const Value &value, StringRef kind, Site site) {
  return at(placeOf(value),
            {{"function", text(sourceName(instance.function()))}, {"kind", kind}, {"site", site}});
}

json::Array describeEntries(const Slices &slices, Color enclave) {
  json::Array entries;
  for (const auto &[id, item] : enumerate(slices.program.entries)) {
    const auto &[function, entry] = item;
    if (!slices.starts(entry, enclave))
      continue;
    std::set<Place> places;
    if (entry.opening == Entry::Opening::OnHandover)
      for (const Instance *instance : slices.program.instances)
        for (const auto &[instruction, functions] : instance->handovers)
          if (is_contained(functions, function))
            places.insert(placeOf(*instruction));
    const bool once = is_contained({Entry::Opening::InTurn, Entry::Opening::Once}, entry.opening);
    entries.push_back(
        at(placeOf(*function), {{"function", text(sourceName(*function))},
                                {"id", id},
                                {"once", once},
                                {"opened_at", json::Array(map_range(places, [](const Place &each) {
                                   return at(each);
                                 }))}}));
  }
  return entries;
}

json::Array describeInputs(const Slices &slices, Color enclave) {
  json::Array inputs;
  for (const Instance *instance : slices.program.instances) {
    const Crossings &crossings = slices.crossings(*instance);
    for (const auto &[value, transfer] : crossings.values)
      if (transfer.source == host && transfer.receivers.contains(enclave))
        inputs.push_back(crossing(*instance, *value,
                                  transfer.kind == Transfer::Kind::Input ? "value" : "direction",
                                  transfer.site));
    for (const auto &[copy, site] : crossings.bytes)
      if (instance->color(*copy) == enclave && !releasedBy(*instance, *copy))
        inputs.push_back(crossing(*instance, *copy, "bytes", site));
    for (const auto &[before, site] : slices.of(*instance, enclave).tokens)
      inputs.push_back(crossing(*instance, *before, "token", site));
  }
  return inputs;
}

json::Value describeRelease(const Slices &slices, const Instance &instance,
                            const Instruction &release, StringRef kind, Site site,
                            ArrayRef<Color> receivers) {
  std::map<Place, bool> isHosts;
  for (const auto &[owner, branch] : guardsOf(instance, release)) {
    const Value &condition = *owner->shape.operation(*branch).operands.front().value;
    isHosts[placeOf(*branch)] |= owner->isHosts(condition) && onlyHostKnows(*owner, condition);
  }
  json::Value described = crossing(instance, release, kind, site);
  json::Object &object = *described.getAsObject();
  object["to"] = json::Array(
      map_range(receivers, [&](Color receiver) { return slices.program.colors.name(receiver); }));
  object["guards"] = json::Array(map_range(isHosts, [](const auto &guard) {
    return at(guard.first, {{"decided_by", guard.second ? "host" : "enclave"}});
  }));
  return described;
}

json::Array describeReleases(const Slices &slices, Color enclave) {
  json::Array releases;
  for (const Instance *instance : slices.program.instances) {
    const Crossings &crossings = slices.crossings(*instance);
    for (const auto &[value, transfer] : crossings.values)
      if (transfer.source == enclave)
        releases.push_back(describeRelease(slices, *instance, cast<Instruction>(*value),
                                           isa<ICmpInst>(value) ? "allocation" : "value",
                                           transfer.site, transfer.receivers.getArrayRef()));
    for (const auto &[copy, site] : crossings.bytes)
      if (releasedBy(*instance, *copy) == enclave)
        releases.push_back(describeRelease(slices, *instance, *copy, "bytes", site, host));
  }
  return releases;
}

} // namespace

json::Array describeDiagnostics(const Diagnostics &diagnostics) {
  json::Array described;
  for (const Diagnostic &diagnostic : diagnostics.inSourceOrder())
    described.push_back(
        at(diagnostic.place,
           {{"severity", diagnostic.severity == Severity::Error ? "error" : "warning"},
            {"message", text(diagnostic.message)},
            {"help", text(diagnostic.help)},
            {"notes", json::Array(map_range(diagnostic.notes, [](const Note &note) {
               return at(note.place, {{"message", text(note.message)}});
             }))}}));
  return described;
}

json::Array describeEnclaves(const Slices &slices) {
  json::Array enclaves;
  for (const Color enclave : slices.enclaves) {
    json::Array links;
    for (const auto &[number, peer] : enumerate(slices.enclaves))
      if (slices.areLinked(enclave, peer))
        links.push_back(number);
    enclaves.push_back(json::Object{{"color", text(slices.program.colors.name(enclave))},
                                    {"links", std::move(links)},
                                    {"entries", describeEntries(slices, enclave)},
                                    {"inputs", describeInputs(slices, enclave)},
                                    {"releases", describeReleases(slices, enclave)}});
  }
  return enclaves;
}

} // namespace cleave
