// The labelled program: its entries, and every instance that they reach.
#pragma once

#include "check/Trust.h"
#include "fields/Fields.h"

namespace cleave {

/// A function that the host may start.
struct Entry {
  enum class Opening : uint8_t {
    /// Constructors and `main`: once each, in order.
    InTurn,
    /// Destructors.
    Once,
    /// Native code or a host global refers to it.
    Always,
    /// Only after enclave code has passed a place that hands its address over.
    OnHandover,
  };

  const Instance *instance;
  Opening opening;
};

class Program {
public:
  /// `exported` are the symbols that code outside the module may use.
  Program(const Module &module, const Colors &colors, const Fields &fields, Mode mode,
          ArrayRef<const GlobalValue *> exported);

  const Module &module;
  const Colors &colors;
  const Fields &fields;
  const Mode mode;
  /// Those that open in turn come first, in that order. A position here is the entry's id.
  MapVector<const Function *, Entry> entries;
  /// Breadth first from the entries.
  std::vector<const Instance *> instances;

  [[nodiscard]] std::string enclaveName(Color color) const {
    return "enclave '" + colors.name(color) + "'";
  }

private:
  void addEntry(const Function &function, Entry::Opening opening);
  void addEntriesFromTheStart(ArrayRef<const GlobalValue *> exported);
  void explore(Instance &instance);
  [[nodiscard]] TargetSet handedOver(const Instance &instance, const Instruction &instruction);
  void handOver(Instance &instance, const Instruction &instruction, TargetSet set);

  Shapes shapes;
  Targets targets;
  Secrecy secrecy;
  Trusts trusts;
  SetVector<Instance *> reached;
};

} // namespace cleave
