// Two functions recurse into each other, each working in a different enclave.
// args: 9
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned color(blue) left = 1;
static unsigned color(red) right = 2;

static void pong(int depth);

static void ping(int depth) {
    unsigned before = left;
    left = left * 3 + 1;
    if (depth > 0) pong(depth - 1);
    printf("ping %u\n", cleave_declassify(left - before));
}

static void pong(int depth) {
    right += cleave_declassify(left & 7);
    if (depth > 0) ping(depth - 1);
    if (depth % 4 == 0 && depth > 0) ping(depth / 4);
    left ^= cleave_declassify(right);
}

int main(int argc, char **argv) {
    ping(atoi(argv[argc - 1]));
    return 0;
}
