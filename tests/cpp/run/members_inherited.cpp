// Bases and class templates have colored members, which virtual calls and slicing reach.
#include <cleave.h>
#include <cstdio>

struct Named {
  virtual ~Named() = default;
  int id = 1;
};

struct Balance {
  long color(bank) amount;
};

struct Account {
  virtual ~Account() = default;
  virtual Balance due() const { return {base}; }
  long color(bank) base = 10;
};

template <class T> struct Secret {
  T color(bank) value{};
  struct Pair {
    T color(audit) both[2];
  };
  template <class U> void add(U more) { value += more; }
};

struct Loan : Named, Account, Secret<short> {
  Loan() { add(5); }
  Balance due() const override { return {base + value + fee}; }
  char color(bank) fee = 2;
};

struct Tag {
  int number;
};

struct Tagged : Tag, Balance {
  int color(audit) mark;
};

static void show(Balance balance) { std::printf("%ld\n", cleave_declassify(balance.amount)); }

int main(int count, char **) {
  Account *accounts[] = {new Account, new Loan};
  for (Account *account : accounts) {
    account->base *= 2;
    show(account->due());
  }
  Loan copy = *static_cast<Loan *>(accounts[count]);
  Account sliced = copy;
  show(copy.due());
  show(sliced.due());
  for (Account *account : accounts)
    delete account;

  for (int turn = 0; turn < 2; ++turn) {
    Tagged listed{{1}, {2}, 3}, zeroed = Tagged();
    show(listed);
    show(zeroed);
    static_cast<Balance &>(zeroed) = listed;
    listed = Tagged{};
    show(zeroed);
    std::printf("%d\n", cleave_declassify(listed.mark));
  }

  Secret<double> real;
  real.add(1.5);
  const Secret<int>::Pair pair{{3, 4}};
  auto again = pair;
  std::printf("%.1f %d\n", cleave_declassify(real.value), cleave_declassify(again.both[1]));
}
