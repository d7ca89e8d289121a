// Thunks, virtual bases and pointers to members work inside.
// expect: 8 24 9
#include <cleave.h>
#include <iostream>

struct Keyed {
  int key = 0;
  virtual ~Keyed() = default;
};

struct Signs : virtual Keyed {
  virtual int sign(int message) const = 0;
};

struct Scrambles : virtual Keyed {
  virtual int scramble(int message) const = 0;
};

struct Token final : Signs, Scrambles {
  int sign(int message) const override { return key + message; }
  int scramble(int message) const override { return key * message; }
};

int main(int count, char **) {
  Token color(vault) token;
  token.key = 5 + cleave_classify(count);
  const Signs &signs = token;
  const Scrambles &scrambles = token;
  const auto method = token.key % 2 == 0 ? &Token::sign : &Token::scramble;
  std::cout << cleave_declassify(signs.sign(2)) << ' ' << cleave_declassify(scrambles.scramble(4))
            << ' ' << cleave_declassify((token.*method)(3)) << '\n';
}
