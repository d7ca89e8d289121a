// A loop with two ways in works whether the host, a secret or a free value controls it.
// args: x
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) total = 1;

static void tangle(int steps) {
    if (steps & 1) goto odd;
even:
    total = total * 3 + 1;
    if (--steps <= 0) return;
odd:
    total ^= total >> 2;
    if (--steps > 0) goto even;
}

int main(int argc, char **argv) {
    (void)argv;
    tangle(argc + 3);
    tangle(argc + 4);
    tangle((int)(total % 9));
    tangle(7);
    printf("%u\n", cleave_declassify(total));
    return 0;
}
