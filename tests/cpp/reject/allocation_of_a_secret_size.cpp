// The host would see how much it is asked for.
#include <cleave.h>

static unsigned color(vault) length = 12;
char *buffer;

int main() {
  buffer = new char[length]; // error
}
