// Lambdas capture secrets by value and by reference, and one captures host data beside them.
// expect: 12 13 66\ntotal 66
#include <cleave.h>
#include <iostream>

template <class Action> void repeat(int times, Action action) {
  for (int i = 0; i < times; i++)
    action(i);
}

int main(int count, char **) {
  int color(vault) seed = 10 + cleave_classify(count);
  int color(vault) total = 0;
  auto next = [state = seed]() mutable { return ++state; };
  const int first = next(), second = next();
  repeat(4, [&](auto weight) { total += weight * seed; });
  std::cout << cleave_declassify(first) << ' ' << cleave_declassify(second) << ' '
            << cleave_declassify(total) << '\n';

  const char *label = count > 0 ? "total " : "sum ";
  const auto show = [&] { std::cout << label << cleave_declassify(total) << '\n'; };
  show();
}
