// The constructor of a colored global runs in its enclave, before main.
// hidden: 0d14294c7dbc0964cd44c95cfdac69340df4e9ecfd1c4984
#include <array>
#include <cleave.h>
#include <iostream>
#include <numeric>

class Key {
public:
  explicit Key(int step) {
    for (int i = 0; i < 24; i++)
      bytes[i] = static_cast<unsigned char>(i * i * step + 13);
  }
  int checksum() const { return std::accumulate(bytes.begin(), bytes.end(), 0); }

private:
  std::array<unsigned char, 24> bytes;
};

static volatile int step = 7;
static Key color(vault) key(cleave_classify(step));

int main() {
  std::cout << cleave_declassify(key.checksum()) << std::endl;
  std::cin.get();
}
