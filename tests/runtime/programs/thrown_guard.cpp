// Only a throw stands between a wrong PIN and the key, and the host's calls may throw too.
#include <cleave.h>
#include <cstdio>
#include <string>

static int color(vault) pin = 4711;
static char color(vault) key[8];

static void require(bool holds) {
  if (!holds)
    throw 1;
}

static void check(int guess) {
  puts("checking");
  require(cleave_declassify(cleave_classify(guess) == pin));
}

int main(int, char **argv) {
  memcpy(key, "example", sizeof key);
  char shown[sizeof key] = "refused";
  try {
    std::string color(vault) dropped(32, 'x');
    check(atoi(argv[1]));
    cleave_declassify_bytes(shown, key, sizeof key);
  } catch (int) {
    key[0] = 0;
  }
  puts(shown);
}
