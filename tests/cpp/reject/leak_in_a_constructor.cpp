// A member initialiser stores into the object, which here is the host's.
#include <cleave.h>

static int color(vault) pin = 1234;

struct Receipt {
  explicit Receipt(int code) : code(code) {} // error
  int code;
};

Receipt receipt(pin); // may be named

int main() {}
