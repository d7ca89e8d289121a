// A loop over a colored array is no secret branch, and lending its counter leaves that public.
// expect: 0:3 1:1 2:4 | 3 1 4 | 3
#include <array>
#include <cleave.h>
#include <iostream>
#include <vector>

int main() {
  std::array<int, 3> color(vault) digits{3, 1, 4};
  std::vector<int> color(vault) seen;
  for (int i = 0; i < 3; i++) {
    seen.push_back(i);
    std::cout << i << ':' << cleave_declassify(digits[i]) << ' ';
  }
  std::cout << "| ";
  for (const int &digit : digits)
    std::cout << cleave_declassify(digit) << ' ';
  std::cout << "| " << cleave_declassify(seen.size()) << '\n';
}
