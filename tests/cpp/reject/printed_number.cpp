// A stream is the host's.
#include <cleave.h>
#include <iostream>

namespace bank {
static int color(vault) pin = 1234;
}

int main() {
  std::cout << bank::pin; // error
}
