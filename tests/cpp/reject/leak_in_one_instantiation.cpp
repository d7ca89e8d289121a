// A template is checked for each use, and only the second leaks.
#include <cleave.h>
#include <cstdio>

template <class T> struct Logger {
  static void log(const T &value) { std::printf("%ld\n", static_cast<long>(value)); } // error
};

static short color(vault) pin = 1234;

int main(int count, char **) {
  Logger<int>::log(count);
  Logger<short>::log(pin); // may be named
}
