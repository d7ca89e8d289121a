// The program's own exception needs a handler inside, if a secret decides whether it is thrown.
#include <cleave.h>

static int color(vault) balance = 10;

struct Overdrawn {};

int main(int count, char **) {
  if (cleave_classify(count) > balance)
    throw Overdrawn(); // error
}
