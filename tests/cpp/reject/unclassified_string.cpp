// A host string is copied in with cleave_classify_bytes, not by assignment.
#include <cleave.h>
#include <iostream>
#include <string>

static std::string color(vault) password;

int main() {
  std::string line;
  std::getline(std::cin, line); // may be named
  password = line;              // error
}
