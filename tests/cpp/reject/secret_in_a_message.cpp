// Nothing catches this, so the host would print what it says.
#include <cleave.h>
#include <stdexcept>
#include <string>

static int color(vault) pin = 1234;

int main() {
  throw std::runtime_error("bad PIN " + std::to_string(pin)); // error
}
