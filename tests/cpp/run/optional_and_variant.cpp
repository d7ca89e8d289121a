// Whether an optional is engaged, and what a variant holds, are secrets like any other.
// expect: 21 4 0
#include <cleave.h>
#include <expected>
#include <iostream>
#include <optional>
#include <string>
#include <variant>

static std::optional<int> half(int number) {
  return number % 2 == 0 ? std::optional(number / 2) : std::nullopt;
}

static std::expected<int, char> positive(int number) {
  if (number <= 0)
    return std::unexpected('-');
  return number;
}

struct Length {
  size_t operator()(int) const { return 1; }
  size_t operator()(const std::string &text) const { return text.size(); }
};

int main(int count, char **) {
  int color(vault) secret = 41 + cleave_classify(count);
  std::variant<int, std::string> color(vault) credential = secret;
  if (secret > 40)
    credential = std::to_string(secret * 100);
  std::cout << cleave_declassify(half(secret).value_or(-1)) << ' '
            << cleave_declassify(std::visit(Length(), credential)) << ' '
            << cleave_declassify(positive(-secret).has_value()) << '\n';
}
