// The order of a host array would show the secret that it was sorted by.
#include <algorithm>
#include <cleave.h>

static int color(vault) mask = 5;
int order[4] = {0, 1, 2, 3};

static bool precedes(int a, int b) { return (a ^ mask) < (b ^ mask); } // may be named

int main() {
  std::sort(order, order + 4, precedes); // error
}
