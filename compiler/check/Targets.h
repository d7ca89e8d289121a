// Which functions a value may lead to: directly, or through constant tables.
#pragma once

#include "support/Llvm.h"

namespace cleave {

/// A set of functions and of constants that lead to functions. 0 is the empty set.
using TargetSet = unsigned;

class Targets {
public:
  explicit Targets(const Module &module);

  TargetSet of(const Constant &constant);
  TargetSet unite(TargetSet left, TargetSet right);
  /// What the load may read, if its address points into the tables of `set`.
  TargetSet loadedFrom(TargetSet set, const LoadInst &load);
  /// All the functions that whoever holds such a value can find, in the module's order. In a
  /// virtual table, they look only where `load` does.
  [[nodiscard]] std::vector<const Function *> functionsBehind(TargetSet set,
                                                              const LoadInst *load = nullptr) const;
  /// The functions that the value itself may be.
  [[nodiscard]] std::vector<const Function *> functionsIn(TargetSet set) const;

private:
  TargetSet intern(std::vector<unsigned> members);

  /// Every function, and every constant that leads to one.
  std::vector<const GlobalValue *> globals;
  DenseMap<const GlobalValue *, unsigned> numbers;
  std::vector<std::vector<unsigned>> sets{{}};
  std::map<std::vector<unsigned>, TargetSet> known{{{}, 0}};
  DenseMap<std::pair<TargetSet, const Value *>, TargetSet> loads;
};

} // namespace cleave
