// A local whose address is never taken is just a value, so each assignment has its own label.
#include <cleave.h>
#include <stdio.h>

static int color(blue) left = 3;
static int color(red) right = 4;

int main(int argc, char **argv) {
    (void)argv;
    int scratch = left * 2;
    left = scratch;
    scratch = right * 2;
    right = scratch;
    scratch = argc;
    printf("%d %d %d\n", scratch, cleave_declassify(left), cleave_declassify(right));
    return 0;
}
