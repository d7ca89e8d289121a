// The dynamic type of a secret object is secret, so no overrider may act outside.
#include <cleave.h>
#include <cstdio>
#include <memory>

struct Account {
  virtual ~Account() = default;
  virtual void greet() const {}
};

struct Premium : Account {
  void greet() const override { std::puts("welcome back"); } // error
};

static bool color(vault) is_rich;

int main() {
  std::unique_ptr<Account> color(vault) account;
  account = is_rich ? std::make_unique<Premium>() : std::make_unique<Account>();
  account->greet(); // may be named
}
