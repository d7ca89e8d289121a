// A host smart pointer cannot own enclave memory.
#include <cleave.h>
#include <memory>
#include <utility>

std::unique_ptr<int> outside;

int main() {
  std::unique_ptr<int> color(vault) inside = std::make_unique<int>(7); // may be named
  outside = std::move(inside);                                         // error
}
