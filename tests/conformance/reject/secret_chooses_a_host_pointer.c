// A secret chooses which host variable is written.
#include <cleave.h>

static int color(blue) secret = 1;
int even, odd;

int main(void) {
    int *target = secret & 1 ? &odd : &even; // may be named
    *target = 1; // error
    return 0;
}
