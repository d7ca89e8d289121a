// A member initialiser does not classify.
// says: unchecked host value
#include <cleave.h>

struct Account {
  explicit Account(int opening) : balance(opening) {} // error
  int color(bank) balance;
};

int main(int count, char **) {
  const Account account(count);
  return cleave_declassify(account.balance);
}
