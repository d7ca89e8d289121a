// Only a scalar can be declassified.
// says: copy the bytes with cleave_declassify_bytes
#include <cleave.h>
#include <string>

int main() {
  std::string color(vault) password(12, 'x');
  return cleave_declassify(password).empty(); // error
}
