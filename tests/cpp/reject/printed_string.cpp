// The error is at the user's line, though the library's code makes the call.
#include <cleave.h>
#include <iostream>
#include <string>

int main() {
  std::string color(vault) password(12, 'x');
  std::cout << password; // error
}
