// Colored data is secret even if it is const.
#include <cleave.h>
#include <stdio.h>

static const int color(blue) table[2] = {4711, 1};

int main(int argc, char **argv) {
    (void)argv;
    printf("%d\n", table[cleave_classify(argc) & 1]); // error
    return 0;
}
