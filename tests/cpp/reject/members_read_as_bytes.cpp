// The host has no bytes of a colored member to read or write out.
// says: the colored field 'balance'
#include <cleave.h>
#include <iostream>

struct Account {
  long color(bank) balance;
  int id;
};

int main() {
  Account account{10, 1};
  std::cout.write(reinterpret_cast<const char *>(&account), sizeof account); // error
  return static_cast<int>(reinterpret_cast<long &>(account));                // error
}
