// The library's exceptions are caught by base class, read and thrown again, all inside.
// expect: 111
#include <cleave.h>
#include <cstring>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

static std::map<int, int> color(vault) accounts;

static int score(int id) {
  int points = 0;
  try {
    try {
      points += accounts.at(id);
    } catch (const std::out_of_range &) {
      points += 1;
      throw std::runtime_error("no account " + std::to_string(id));
    }
  } catch (const std::exception &error) {
    points += std::strcmp(error.what(), "no account 8") == 0 ? 10 : 20;
  }
  return points;
}

int main(int count, char **) {
  int color(vault) id = 6 + cleave_classify(count);
  accounts[id] = 100;
  std::cout << cleave_declassify(score(id) + score(id + 1)) << '\n';
}
