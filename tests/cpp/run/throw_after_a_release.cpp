// A throw that a declassified condition guards is the host's, and skips the enclave's next step.
// args: 1111 4321 2222
// expect: wrong PIN\nwelcome\nwrong PIN\n1
#include <cleave.h>
#include <iostream>
#include <stdexcept>

static int color(vault) pin = 4321, color(vault) logins;

static void log_in(int guess) {
  if (cleave_declassify(cleave_classify(guess) != pin))
    throw std::runtime_error("wrong PIN");
  logins++;
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++)
    try {
      log_in(std::atoi(arguments[i]));
      std::cout << "welcome\n";
    } catch (const std::exception &error) {
      std::cout << error.what() << '\n';
    }
  std::cout << cleave_declassify(logins) << '\n';
}
