// A method's result is secret if it comes from a colored member, also of a base.
// says: is passed to the host function 'printf'
#include <cleave.h>
#include <cstdio>

class Account {
public:
  long balance() const { return amount; }

private:
  long color(bank) amount = 10;
};

struct Savings : Account {};

int main() {
  const Savings savings;
  const Savings copy = savings;
  std::printf("%ld\n", copy.balance()); // error
}
