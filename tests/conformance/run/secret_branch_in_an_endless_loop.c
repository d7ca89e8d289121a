// A secret branch ends where its arms meet, even in a loop with no way out of the function.
// stdin: abcdef
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned color(blue) state = 7;

static int next(void) {
    int byte = getchar();
    if (byte == EOF) exit(0);
    return byte;
}

int main(void) {
    while (1) {
        if (state & 1) state = 3 * state + 1;
        else state /= 2;
        int byte = next();
        printf("%c %u\n", byte, cleave_declassify(state));
    }
}
