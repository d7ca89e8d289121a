// A color that would have no effect is an error.
#include <cleave.h>

color(blue) static int answer(void) { return 42; } // error

int main(void) { return answer(); }
