// The number of rounds is a secret.
#include <cleave.h>
#include <cstdio>
#include <list>

static std::list<int> color(vault) patients;

int main() {
  patients.push_back(1);
  for ([[maybe_unused]] const int patient : patients)
    std::puts("one more"); // error
}
