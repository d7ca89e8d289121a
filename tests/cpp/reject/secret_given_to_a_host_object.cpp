// The host chooses what a virtual call on its own object runs.
#include <cleave.h>
#include <cstdio>

struct Sink {
  virtual ~Sink() = default;
  virtual void take(int) {}
};

struct Console : Sink {
  void take(int value) override { std::printf("%d\n", value); } // may be named
};

static int color(vault) pin = 1234;
Sink *sink = new Console;

int main() {
  sink->take(pin); // error
}
