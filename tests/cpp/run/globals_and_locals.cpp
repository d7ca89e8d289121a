// Colors stand on globals in namespaces, on static members and on locals.
// expect: 47 94
#include <cleave.h>
#include <iostream>

namespace bank {
long color(vault) balance = 40;
inline long color(vault) reserve = 6;
} // namespace bank

struct Limits {
  static long color(vault) daily;
};
long color(vault) Limits::daily;

int main(int count, char **) {
  long color(vault) total = bank::balance + bank::reserve + cleave_classify(count);
  Limits::daily = 2 * total;
  std::cout << cleave_declassify(total) << ' ' << cleave_declassify(Limits::daily) << '\n';
}
