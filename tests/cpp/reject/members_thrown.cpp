// An exception has no colored members.
// says: cannot be thrown
#include <cleave.h>

struct Overdrawn {
  long color(bank) shortfall;
};

int main() {
  try {
    throw Overdrawn{5}; // error
  } catch (const Overdrawn &) {
    return 1;
  }
}
