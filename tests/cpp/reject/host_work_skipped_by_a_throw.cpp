// The handler is harmless, but the throw decides whether the host's line is printed.
#include <cleave.h>
#include <cstdio>

static int color(vault) balance = 10, color(vault) failures;

int main() {
  try {
    if (balance < 20)
      throw 1;         // may be named
    std::puts("paid"); // error
  } catch (int) {
    failures++;
  }
}
