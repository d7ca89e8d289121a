// The host owns objects with colored members through unique_ptr and shared_ptr.
#include <cleave.h>
#include <cstdio>
#include <memory>

static long color(bank) closed;

struct Account {
  int id;
  long color(bank) balance;
};

struct Closing {
  explicit Closing(long opening) : balance(opening) {}
  ~Closing() { closed += balance; }
  long color(bank) balance;
};

static void showAndSoil(Account &account) {
  std::printf("%d %ld\n", account.id, cleave_declassify(account.balance));
  account.balance = 99;
}

int main() {
  for (int turn = 0; turn < 3; ++turn) {
    auto unique = std::make_unique<Account>();
    auto row = std::make_unique<Account[]>(4);
    auto shared = std::make_shared<Account>();
    showAndSoil(*unique);
    showAndSoil(row[3]);
    showAndSoil(*shared);
    std::shared_ptr<Account> adopted = std::move(unique), copy = std::make_shared<Account>(row[3]);
    showAndSoil(*adopted);
    showAndSoil(*copy);

    auto closing = std::make_shared<Closing>(cleave_classify(turn));
    std::weak_ptr<Closing> weak = closing;
    weak.lock()->balance += 10;
  }
  std::printf("%ld\n", cleave_declassify(closed));
}
