// The size of a secret container is secret.
#include <cleave.h>
#include <cstdio>
#include <vector>

static std::vector<int> color(vault) bids;

int main() {
  bids.push_back(3);
  std::printf("%zu\n", bids.size()); // error
}
