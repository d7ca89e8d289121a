// A null access in an enclave ends the program with the same signal.
// signal: SIGSEGV
#include <cleave.h>
#include <stdio.h>

static int color(blue) *pointers[4];

int main(int argc, char **argv) {
    static int color(blue) cell;
    (void)argv;
    pointers[cleave_classify(argc + 1) & 3] = &cell;
    printf("%d\n", cleave_declassify(*pointers[cleave_classify(argc) & 3]));
    return 0;
}
