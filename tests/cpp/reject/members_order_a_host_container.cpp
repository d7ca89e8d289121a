// Sorting the host's objects by a colored member would show the order.
// flags: --mode=relaxed
// says: chooses a host address
#include <algorithm>
#include <cleave.h>
#include <vector>

struct Account {
  int id;
  long color(bank) balance;
};

static bool poorer(const Account &left, const Account &right) {
  return left.balance < right.balance;
}

static std::vector<Account> accounts;

int main(int count, char **) {
  accounts.resize(count + 1);
  std::sort(accounts.begin(), accounts.end(), poorer); // error
  return accounts[0].id;
}
