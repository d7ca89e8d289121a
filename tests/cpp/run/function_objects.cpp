// A colored std::function holds a closure, which a secret has chosen.
// expect: 64
#include <array>
#include <cleave.h>
#include <functional>
#include <iostream>

static int color(vault) secret = 5;

int main(int count, char **) {
  secret += cleave_classify(count);
  std::function<int(int)> color(vault) rule;
  if (secret % 2 == 0)
    rule = [table = std::array<int, 8>{secret, 4}](int x) { return table[0] * x + table[1]; };
  else
    rule = std::negate<int>();
  std::cout << cleave_declassify(rule(10)) << '\n';
}
