// The exception holds no secret, but that it is thrown is one.
#include <cleave.h>
#include <cstdio>
#include <stdexcept>

static int color(vault) pin = 1234;

static void log_in(int guess) {
  if (guess != pin)
    throw std::runtime_error("wrong PIN"); // error
}

int main(int count, char **) {
  try {
    log_in(cleave_classify(count)); // may be named
  } catch (const std::exception &) {
    std::puts("denied"); // may be named
  }
}
