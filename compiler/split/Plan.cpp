#include "split/Plan.h"

#include "check/Rules.h"
#include "support/Origins.h"

#include <llvm/IR/DebugInfo.h>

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
  std::map<std::pair<Place, std::string>, bool> isHosts;
  for (const auto &[owner, branch] : guardsOf(instance, release)) {
    const Value &condition = *owner->shape.operation(*branch).operands.front().value;
    isHosts[{placeOf(*branch), sourceName(owner->function())}] |=
        owner->isHosts(condition) &&
        (onlyHostKnows(*owner, condition) || !(owner->trust(condition) & Vouched));
  }
  json::Value described = crossing(instance, release, kind, site);
  json::Object &object = *described.getAsObject();
  object["to"] = json::Array(
      map_range(receivers, [&](Color receiver) { return slices.program.colors.name(receiver); }));
  object["guards"] = json::Array(map_range(isHosts, [](const auto &guard) {
    const auto &[place, function] = guard.first;
    return at(place,
              {{"function", text(function)}, {"decided_by", guard.second ? "host" : "enclave"}});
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

/// Which sides run some of a line's code.
struct Sides {
  bool enclave = false;
  bool host = false;

  bool operator==(const Sides &) const = default;
};

/// By the place of the line, whose column is 0.
using Lines = std::map<Place, Sides>;

/// The lines of each function that the enclave has a part of, in all of its instances.
MapVector<const Function *, Lines> linesByFunction(const Slices &slices, Color enclave) {
  MapVector<const Function *, Lines> functions;
  for (const Instance *instance : slices.program.instances)
    if (slices.of(*instance, enclave).used)
      functions.try_emplace(&instance->function());
  for (const Instance *instance : slices.program.instances) {
    if (!functions.contains(&instance->function()))
      continue;
    const Slice &inside = slices.of(*instance, enclave);
    const Slice &outside = slices.of(*instance, host);
    const bool isRunAsWritten = outside.used && slices.crossings(*instance).isPlain;
    for (const Instruction *instruction : instance->shape.instructions) {
      const DebugLoc &location = instruction->getDebugLoc();
      if (!location || location.getLine() == 0 || isa<PHINode>(instruction))
        continue;
      Place place = placeOf(*instruction);
      place.column = 0;
      const Sides now{.enclave = inside.used && inside.isRun(*instruction),
                      .host = isRunAsWritten || (outside.used && outside.isRun(*instruction))};
      if (now == Sides{} || (!place.isUsers && !isC(instance->function())))
        continue;
      Sides &sides = functions[&instance->function()][place];
      sides = {.enclave = sides.enclave || now.enclave, .host = sides.host || now.host};
    }
  }
  return functions;
}

/// A span takes in the lines without code that lie between two like lines of one function.
json::Array describeSpans(const Slices &slices, Color enclave) {
  json::Array spans;
  const auto add = [&](const Place &first, unsigned last, bool isShared) {
    spans.push_back(at(first, {{"last", last}, {"shared", isShared}}));
  };
  for (const GlobalVariable &global : slices.program.module.globals())
    if (slices.program.colors.of(global) == enclave && global.hasMetadata(LLVMContext::MD_dbg)) {
      const Place place = placeOf(global);
      add(place, place.line, false);
    }
  for (const auto &[function, lines] : linesByFunction(slices, enclave))
    for (auto first = lines.begin(); first != lines.end();) {
      const auto end = std::find_if(first, lines.end(), [&](const auto &line) {
        return line.second != first->second || line.first.file != first->first.file;
      });
      if (first->second.enclave)
        add(first->first, std::prev(end)->first.line, first->second.host);
      first = end;
    }
  return spans;
}

/// The hash that clang took of each file as it compiled it.
json::Array describeSources(const Module &module) {
  DebugInfoFinder finder;
  finder.processModule(module);
  SetVector<const DIFile *> files;
  for (const DISubprogram *function : finder.subprograms())
    files.insert(function->getFile());
  for (const DIScope *scope : finder.scopes())
    files.insert(scope->getFile());
  for (const DIGlobalVariableExpression *global : finder.global_variables())
    files.insert(global->getVariable()->getFile());

  json::Array sources;
  for (const DIFile *file : files)
    if (file && file->getChecksum() && file->getChecksum()->Kind == DIFile::CSK_SHA256)
      sources.push_back(json::Object{{"file", text(file->getFilename())},
                                     {"directory", text(file->getDirectory())},
                                     {"sha256", text(file->getChecksum()->Value)}});
  return sources;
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
  const json::Array sources = describeSources(slices.program.module);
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
                                    {"releases", describeReleases(slices, enclave)},
                                    {"spans", describeSpans(slices, enclave)},
                                    {"sources", json::Array(sources)}});
  }
  return enclaves;
}

} // namespace cleave
