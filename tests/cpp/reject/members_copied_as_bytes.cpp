// Two colored strings never own one buffer.
// says: cannot be copied as bytes
#include <cleave.h>
#include <cstring>
#include <string>

struct Login {
  std::string color(vault) password;
};

int main() {
  Login first, second;
  std::memcpy(static_cast<void *>(&second), &first, sizeof first); // error
}
