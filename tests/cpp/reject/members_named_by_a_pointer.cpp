// A pointer to a member is an offset into the host's bytes.
// says: no pointer to it as a member
#include <cleave.h>

template <class T> struct Account {
  T color(bank) balance;
  T read() const { return this->*&Account::balance; } // error
};

int main() { return Account<int>{1}.read(); }
