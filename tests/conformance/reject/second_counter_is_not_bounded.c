// Hardened mode: the bound on one counter says nothing of another, which the host advances.
#include <cleave.h>
#include <stdio.h>

static char color(blue) line[16];

int main(void) {
    int position = 0;
    for (int i = 0; i < 16; i++) {
        if (getchar() == '\t') position += 8;
        line[position] = 1; // error
    }
    return 0;
}
