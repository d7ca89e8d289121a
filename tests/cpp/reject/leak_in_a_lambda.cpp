// A capture keeps its color.
#include <cleave.h>
#include <cstdio>

int main() {
  int color(vault) pin = 1234;
  const auto show = [copy = pin] {
    std::printf("%d\n", copy); // error
  };
  show(); // may be named
}
