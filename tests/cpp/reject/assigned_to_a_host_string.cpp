// Assignment copies a secret's bytes out.
#include <cleave.h>
#include <string>

std::string shown;

int main() {
  std::string color(vault) password(30, 'x');
  shown = password; // error
}
