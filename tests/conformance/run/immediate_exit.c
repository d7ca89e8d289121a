// _exit ends a program that still has enclave work under way with its own status.
#include <cleave.h>
#include <stdio.h>
#include <unistd.h>

static unsigned color(blue) state = 1;

int main(void) {
    printf("%u\n", cleave_declassify(state));
    fflush(stdout);
    for (int i = 0; i < 100000; i++) state = state * 69069 + 1;
    _exit(9);
}
