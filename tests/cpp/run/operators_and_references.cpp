// Overloaded operators take secrets by reference, and return them in pairs.
// expect: 12 1 1
#include <cleave.h>
#include <compare>
#include <iostream>
#include <utility>

struct Money {
  long cents;
  Money &operator+=(const Money &other) {
    cents += other.cents;
    return *this;
  }
  friend Money operator+(Money left, const Money &right) { return left += right; }
  auto operator<=>(const Money &) const = default;
};

static std::pair<long, long> in_units(const Money &money) {
  return {money.cents / 100, money.cents % 100};
}

static Money color(vault) savings{700}, color(vault) cash{500};

int main(int count, char **) {
  cash += Money{cleave_classify(count)};
  std::swap(savings, cash);
  const auto [units, cents] = in_units(savings + cash);
  std::cout << cleave_declassify(units) << ' ' << cleave_declassify(cents) << ' '
            << cleave_declassify(savings < cash) << '\n';
}
