// A lambda that captures an object by value has colored members of its own.
#include <cleave.h>
#include <cstdio>
#include <functional>

struct Account {
  long id;
  long color(bank) balance;
  long history[2];

  auto reader() const {
    return [*this] { return cleave_declassify(balance); };
  }
};

template <class Action> static long twice(Action action) {
  action();
  return action();
}

int main() {
  Account account{1, 10, {}}, pair[2] = {{2, 20, {}}, {3, 30, {}}};
  auto counter = [account]() mutable { return cleave_declassify(++account.balance); };
  auto sum = [=] { return cleave_declassify(pair[0].balance + pair[1].balance); };
  auto own = [made = Account{4, 40, {}}](auto more) {
    return cleave_declassify(made.balance + more);
  };
  auto reader = account.reader();
  auto shared = [&] { return cleave_declassify(account.balance); };
  std::function<long()> erased = counter, moved = std::move(erased);
  account.balance = pair[1].balance = 0;

  std::printf("%ld\n", twice(counter));
  std::printf("%ld\n", counter());
  std::printf("%ld %ld %ld %ld %ld\n", sum(), own(2), reader(), shared(), moved());
}
