// Objects with colored members are made and ended by each form of new and delete.
#include <cleave.h>
#include <cstdio>
#include <new>

struct Account {
  int id;
  long color(bank) balance;
};

struct alignas(64) Wide {
  long color(bank) balance = 4;
};

static long color(bank) closed;

struct Closing {
  long color(bank) balance = 5;
  Account *owned = new Account();
  ~Closing() {
    closed += balance + owned->balance;
    delete owned;
  }
};

static void showAndSoil(Account &account) {
  std::printf("%ld\n", cleave_declassify(account.balance));
  account.balance = 99;
}

int main(int count, char **) {
  for (int turn = 0; turn < 3; ++turn) {
    Account *valued = new Account(), *listed = new Account{1, 2};
    Account *copy = new (std::nothrow) Account(*listed);
    Account *row = new Account[count + 3](), *partial = new Account[count + 3]{{1, 6}};
    showAndSoil(*valued);
    showAndSoil(*listed);
    showAndSoil(*copy);
    showAndSoil(row[3]);
    showAndSoil(partial[0]);
    showAndSoil(partial[3]);
    showAndSoil(*new (valued) Account());
    delete valued;
    delete listed;
    delete copy;
    delete[] row;
    delete[] partial;

    alignas(Account) unsigned char place[sizeof(Account)];
    showAndSoil(*new (place) Account{3, 7});
    showAndSoil(*new (place) Account());

    Wide *wide = new Wide;
    Closing *several = new Closing[count + 1];
    several[1].owned->balance = wide->balance;
    delete[] several;
    delete wide;
  }
  std::printf("%ld\n", cleave_declassify(closed));
}
