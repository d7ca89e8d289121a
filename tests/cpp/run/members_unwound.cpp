// An exception destroys objects with colored members, and those that come after start afresh.
#include <cleave.h>
#include <cstdio>
#include <stdexcept>

static long color(bank) closed;

struct Account {
  long color(bank) balance;
  ~Account() { closed += balance; }
};

struct Pair {
  explicit Pair(bool fails) try : first{100} {
    if (fails)
      throw std::runtime_error("in a constructor");
  } catch (const std::runtime_error &) {
    std::printf("passing\n");
  }
  Account first;
};

static void attempt(int turn) {
  Account account{};
  account.balance += 1;
  if (turn == 1)
    throw std::runtime_error("in a function");
  delete new Pair(turn == 2);
}

int main() {
  for (int turn = 0; turn < 4; ++turn) {
    try {
      attempt(turn);
    } catch (const std::exception &error) {
      std::printf("%s\n", error.what());
    }
    std::printf("%ld\n", cleave_declassify(closed));
  }
}
