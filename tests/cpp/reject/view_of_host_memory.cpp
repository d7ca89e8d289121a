// A colored view would point out of the enclave, at bytes that the host can change.
#include <cleave.h>
#include <string_view>

static std::string_view color(vault) name;

int main(int, char **arguments) {
  name = arguments[0]; // error
}
