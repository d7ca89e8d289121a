// Each way of initialising an object reaches its colored members, whatever was there before.
#include <cleave.h>
#include <cstdio>
#include <initializer_list>

struct Plain {
  int id;
  long color(bank) balance;
  int color(audit) flags[6];
};

struct Defaults {
  int id = 1;
  long color(bank) balance = 20;
  long color(bank) limit;
  Plain inner{2, 30, {1, 2}};
};

class Account {
public:
  constexpr explicit Account(long opening) : balance(opening) {}
  Account() : Account(7) { balance += 1; }
  long total() const { return cleave_declassify(balance + bonus); }

private:
  long color(bank) balance;
  long color(bank) bonus = 100;
};

struct Row {
  Plain cells[40];
};

static void show(Plain plain) {
  std::printf("%d %ld %d\n", plain.id, cleave_declassify(plain.balance),
              cleave_declassify(plain.flags[0] + plain.flags[5]));
  plain.balance = 888;
}

static void soil(Plain plain) {
  plain.balance = 999;
  plain.flags[5] = 999;
}

static constexpr Plain made(long balance) { return {9, balance, {}}; }
static void (*volatile through)(Plain) = show;

int main() {
  for (int turn = 0; turn < 2; ++turn) {
    Plain listed{1, 2, {3}}, empty{}, valued = Plain(), named{.balance = 5}, called(4, 6);
    Plain many[50] = {{1, 8, {}}}, computed[] = {made(1), made(2)};
    Row row{};
    const Plain constant = made(3);
    for (Plain *each : {&listed, &empty, &valued, &named, &called, &many[0], &many[49],
                        &computed[1], &row.cells[39]}) {
      show(*each);
      each->balance = 77;
      each->flags[5] = 77;
    }
    show(constant);
    soil(Plain());
    through(Plain());
    through({});

    Defaults defaults{}, zeroed = Defaults();
    std::printf("%ld %ld\n", cleave_declassify(defaults.balance + defaults.limit),
                cleave_declassify(zeroed.limit));
    show(zeroed.inner);
    defaults.limit = 5;
    zeroed.limit = 6;

    const Account accounts[] = {Account(1), Account(), Account{3}};
    for (const Account &account : accounts)
      std::printf("%ld\n", account.total());
  }
}
