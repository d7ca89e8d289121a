// An exception that a secret causes is caught by a handler that only does enclave work.
// expect: 10 1
#include <cleave.h>
#include <iostream>

static int color(vault) balance = 9;
static int color(vault) unwound;

struct Overdrawn {
  int missing;
};

struct Guard {
  ~Guard() { unwound++; }
};

static void withdraw(int amount) {
  const Guard guard;
  if (amount > balance)
    throw Overdrawn{amount - balance};
  balance -= amount;
}

int main(int count, char **) {
  balance += cleave_classify(count);
  int color(vault) debt = 0;
  try {
    withdraw(20);
    debt = -1;
  } catch (const Overdrawn &error) {
    debt = error.missing;
  }
  std::cout << cleave_declassify(debt) << ' ' << cleave_declassify(unwound) << '\n';
}
