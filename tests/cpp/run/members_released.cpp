// Twins end with their objects. Otherwise any of these loops would use up the enclave's heap.
#include <cleave.h>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

struct Large {
  Large() { bytes[0] = 1; }
  char color(vault) bytes[256 << 10];
};

struct Base {
  virtual ~Base() = default;
};
struct Derived : Base, Large {};

static long color(vault) total;

// A block that is kept moves the next object to an address that none has had.
template <class Action> static void repeat(Action action) {
  std::vector<void *> kept;
  for (int turn = 0; turn < 1200; ++turn) {
    kept.push_back(std::malloc(4096));
    action();
  }
  std::printf("%ld\n", cleave_declassify(total));
}

int main() {
  repeat([] { total += std::make_unique<Large>()->bytes[0]; });
  repeat([] { total += std::make_unique<Large[]>(1)[0].bytes[0]; });
  repeat([] { total += std::make_shared<Large>()->bytes[0]; });
  repeat([] { total += std::vector<Large>(1)[0].bytes[0]; });
  repeat([] { total += std::map<int, Large>()[0].bytes[0]; });
  repeat([] { const std::unique_ptr<Base> base(new Derived); });
}
