// Whether the host's exception goes on would show the secret.
#include <cleave.h>
#include <iostream>
#include <string>

static int color(vault) pin = 7;

int main(int, char **argv) {
  try {
    std::cout << std::stoi(argv[0]);
  } catch (...) {
    if (pin == 3)
      throw; // error
  }
}
