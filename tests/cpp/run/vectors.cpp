// A vector grows under secret branches, and in a loop that the host controls.
// args: 3 14 15 92 65 35 89 79 32 38 46
// expect: 5 222
#include <cleave.h>
#include <iostream>
#include <string>
#include <vector>

static std::vector<int> color(vault) kept;
static int color(vault) parity = 0;

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) {
    const int number = cleave_classify(std::stoi(arguments[i]));
    if (number % 2 == parity)
      kept.push_back(number);
  }
  int sum = 0;
  for (const int number : kept)
    sum += number;
  std::cout << cleave_declassify(kept.size()) << ' ' << cleave_declassify(sum) << '\n';

  kept.insert(kept.begin(), 3, sum);
  std::erase_if(kept, [](int number) { return number < 40; });
  std::vector<std::vector<int>> color(vault) rows(2, kept);
  rows.back().resize(kept.size() + 4, 1);
  std::cout << cleave_declassify(rows[0].size() + rows[1].size()) << '\n';
}
