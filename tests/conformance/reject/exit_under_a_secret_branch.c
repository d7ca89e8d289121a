// Unlike abort, exit is a host effect.
#include <cleave.h>
#include <stdlib.h>

static int color(blue) secret = 1;

int main(void) {
    if (secret)
        exit(3); // error
    return 0; // may be named
}
