// A division fault in an enclave ends the program with the same signal.
// signal: SIGFPE
#include <cleave.h>
#include <stdio.h>

static int color(blue) dividend = 7;

int main(int argc, char **argv) {
    (void)argv;
    puts("dividing");
    fflush(stdout);
    printf("%d\n", cleave_declassify(dividend / cleave_classify(argc - 1)));
    return 0;
}
