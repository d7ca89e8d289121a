// A secret chooses the label that is jumped to.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    static const void *const targets[] = {&&loud, &&quiet};
    goto *targets[secret & 1];
loud:
    puts("even"); // error
quiet:
    return 0;
}
