// A host exception passes through frames with colored locals, and their destructors run inside.
// args: 5 oops 7
// expect: ok 5\nbad number\nok 12\n6
#include <cleave.h>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

static int color(vault) total, color(vault) closed;

struct Transaction {
  std::vector<int> steps{1, 2, 3};
  ~Transaction() { closed++; }
};

static int parse(const char *text) {
  Transaction color(vault) inner;
  return std::stoi(text);
}

static void deposit(const char *text) {
  Transaction color(vault) outer;
  outer.steps.push_back(cleave_classify(parse(text)));
  total += outer.steps.back();
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++)
    try {
      deposit(arguments[i]);
      std::cout << "ok " << cleave_declassify(total) << '\n';
    } catch (const std::invalid_argument &) {
      std::cout << "bad number\n";
    }
  std::cout << cleave_declassify(closed) << '\n';
}
