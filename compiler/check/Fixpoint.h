// Brings specialised functions to a fixed point together, recursion included.
#pragma once

#include "support/Llvm.h"

namespace cleave {

template <typename Key, typename Node> class Fixpoint {
public:
  /// `update` recomputes a node, and says whether what its callers see of it has changed.
  explicit Fixpoint(std::function<bool(Node &)> update) : update(std::move(update)) {}

  /// The node for `key`, as far as it is known. `caller` is updated again if that changes.
  template <typename... Arguments>
  Node &get(const Key &key, Node *caller, Arguments &&...arguments) {
    const auto [entry, isNew] = nodes.try_emplace(key, key, std::forward<Arguments>(arguments)...);
    Node &node = entry->second;
    if (isNew) {
      created.push_back(&node);
      refresh(node);
    }
    if (caller)
      callers[&node].insert(caller);
    return node;
  }

  void invalidate(Node &node) { stale.insert(&node); }

  void settle() {
    while (!stale.empty())
      refresh(*stale.pop_back_val());
  }

  /// In the order of creation, which does not depend on addresses.
  [[nodiscard]] const std::vector<Node *> &all() const { return created; }

private:
  void refresh(Node &node) {
    if (update(node))
      stale.insert_range(callers[&node]);
  }

  std::function<bool(Node &)> update;
  std::map<Key, Node> nodes;
  std::vector<Node *> created;
  DenseMap<const Node *, SmallSetVector<Node *, 2>> callers;
  SetVector<Node *> stale;
};

} // namespace cleave
