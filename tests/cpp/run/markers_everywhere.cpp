// Classifying and declassifying work wherever an expression can stand, on any kind of scalar.
// expect: 7 1 1 9 8 3.5
#include <cleave.h>
#include <iostream>

enum class Level : unsigned char { low, high };

static int color(vault) secret = 7;
static Level color(vault) level = Level::high;
static int at_start = cleave_declassify(secret);

struct Summary {
  explicit Summary(const int &value) : is_odd(cleave_declassify(value % 2 == 1)) {}
  bool is_odd;
  int next = cleave_declassify(secret + 2);
};

static int shown(int value = cleave_declassify(secret + 1)) { return value; }

template <class A, class B> static A ratio(A above, B below) { return above / below; }

int main() {
  const Summary summary(secret);
  const auto is_high = [] { return cleave_declassify(level) == Level::high; };
  std::cout << at_start << ' ' << summary.is_odd << ' ' << is_high() << ' ' << summary.next << ' '
            << shown() << ' ' << cleave_declassify(ratio<double, int>(secret, 2)) << '\n';
}
