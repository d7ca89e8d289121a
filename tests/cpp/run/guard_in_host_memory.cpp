// An `expected` with a string in it lies in host memory, where its state can be changed.
// expect: -1 7
#include <cleave.h>
#include <expected>
#include <iostream>
#include <string>

static int color(vault) pin = 7;

static std::expected<void, std::string> check(int guess) {
  if (cleave_declassify(pin == cleave_classify(guess)))
    return {};
  return std::unexpected("wrong");
}

static int read(int guess) {
  if (!check(guess))
    return -1;
  return cleave_declassify(pin); // warning
}

int main() { std::cout << read(6) << ' ' << read(7) << '\n'; }
