// One object can have members in two enclaves, but a method cannot mix them.
// says: meet
#include <cleave.h>

struct Account {
  long color(bank) balance = 1;
  long color(audit) checked = 0;
  void check() { checked = balance; } // error
};

int main() {
  Account account;
  account.check();
}
