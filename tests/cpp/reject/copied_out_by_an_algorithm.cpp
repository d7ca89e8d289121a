// An algorithm is checked with the iterators that it is given.
#include <algorithm>
#include <array>
#include <cleave.h>

static std::array<unsigned char, 16> color(vault) key;
std::array<unsigned char, 16> packet;

int main() {
  std::ranges::copy(key, packet.begin()); // error
}
