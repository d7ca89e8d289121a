// A host container cannot hold a secret.
#include <cleave.h>
#include <vector>

static int color(vault) pin = 1234;
std::vector<int> audit;

int main() {
  audit.push_back(pin); // error
}
