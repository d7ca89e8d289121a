// The handler, which is the host's, would get the secret.
#include <cleave.h>
#include <cstdio>

static int color(vault) pin = 1234;

static void fail() {
  throw pin; // error
}

int main() {
  try {
    fail(); // may be named
  } catch (int code) {
    std::printf("%d\n", code); // may be named
  }
}
