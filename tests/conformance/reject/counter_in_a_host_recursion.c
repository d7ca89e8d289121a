// Hardened mode: recursion that only the host stops is a host-controlled loop.
#include <cleave.h>
#include <stdio.h>

static char color(blue) line[16];

static void fill(int position) {
    line[position] = 1; // error
    if (getchar() != EOF) fill(position + 1);
}

int main(void) {
    fill(0);
    return 0;
}
