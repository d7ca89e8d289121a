// Hardened mode: a counter that only the host stops is the host's.
#include <cleave.h>
#include <stdio.h>

static char color(blue) line[16];

int main(void) {
    for (int i = 0; getchar() != EOF; i++)
        line[i] = 1; // error
    return 0;
}
