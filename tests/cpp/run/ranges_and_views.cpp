// Views, spans and projections refer to secrets without copying them.
// expect: 220 10 3
#include <algorithm>
#include <array>
#include <cleave.h>
#include <iostream>
#include <numeric>
#include <ranges>
#include <span>
#include <string_view>

static int even_squares(std::span<const int> numbers) {
  auto view = numbers | std::views::filter([](int n) { return n % 2 == 0; }) |
              std::views::transform([](int n) { return n * n; });
  return std::ranges::fold_left(view, 0, std::plus());
}

int main(int count, char **) {
  std::array<int, 10> color(vault) numbers;
  std::iota(numbers.begin(), numbers.end(), cleave_classify(count));
  std::ranges::sort(numbers, {}, [](int n) { return -n; });

  char color(vault) letters[6] = {'a', ',', 'b', ',', 'c', 'd'};
  const auto fields = std::ranges::distance(std::string_view(letters, 6) | std::views::split(','));
  std::cout << cleave_declassify(even_squares(numbers)) << ' ' << cleave_declassify(numbers[0])
            << ' ' << cleave_declassify(fields) << '\n';
}
