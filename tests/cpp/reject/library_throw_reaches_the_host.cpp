// Whether `at` throws says whether the key is there.
#include <cleave.h>
#include <cstdio>
#include <map>
#include <stdexcept>

static std::map<int, int> color(vault) accounts;

int main() {
  try {
    accounts.at(7)++; // error
  } catch (const std::out_of_range &) {
    std::puts("no such account"); // may be named
  }
}
