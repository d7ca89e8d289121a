// Colored members follow their objects round the host's containers and algorithms.
#include <algorithm>
#include <array>
#include <cleave.h>
#include <cstdio>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

struct Account {
  int id;
  long color(bank) balance;
};

struct Customer {
  std::string name;
  long color(bank) balance;
};

template <class Range> static void show(const Range &accounts) {
  for (const auto &account : accounts)
    std::printf("%ld ", cleave_declassify(account.balance));
  std::printf("\n");
}

int main() {
  std::vector<Account> accounts;
  std::vector<Customer> customers;
  for (int index = 0; index < 40; ++index) {
    accounts.push_back({index * 7 % 40, cleave_classify(index)});
    customers.emplace_back(std::to_string(index * 11 % 40), cleave_classify(index));
  }
  std::ranges::sort(accounts, {}, &Account::id);
  std::sort(customers.begin(), customers.end(),
            [](const Customer &left, const Customer &right) { return left.name < right.name; });
  accounts.erase(accounts.begin() + 3, accounts.begin() + 9);
  accounts.insert(accounts.begin() + 1, 2, accounts.back());
  std::rotate(accounts.begin(), accounts.begin() + 5, accounts.end());
  show(accounts);
  show(customers);

  std::vector<Account> copy = accounts;
  accounts.resize(2);
  accounts.resize(6);
  show(accounts);
  show(std::deque<Account>(copy.begin(), copy.end()));

  std::map<int, Account> ordered;
  std::unordered_map<int, Account> hashed;
  for (const Account &account : copy) {
    ordered[account.id % 4].balance += account.balance;
    hashed.insert_or_assign(account.id % 4, account);
  }
  ordered.erase(2);
  ordered[2].balance += 1;
  for (auto [key, account] : std::map(ordered))
    std::printf("%d %ld %ld\n", key, cleave_declassify(account.balance),
                cleave_declassify(hashed[key].balance));

  std::array<Account, 2> pair{copy[0], copy[1]}, other{};
  std::optional<Account> maybe = pair[1], again = maybe;
  maybe->balance = 0;
  other.swap(pair);
  pair[0] = *again;
  show(pair);
  show(other);
}
