// A value that only another enclave uses does not pass through the host in the clear.
// hidden: 157c4a7fb979379e
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

static uint64_t color(blue) source;
static uint64_t color(red) sink;

int main(int argc, char **argv) {
    (void)argv;
    source = cleave_classify((uint64_t)argc) + 0x1234;
    sink = cleave_declassify(source ^ (0x9e3779b97f4a7c15u ^ 0x1235));
    printf("%d\n", cleave_declassify((int)(sink % 7)));
    fflush(stdout);
    printf("%d\n", cleave_declassify((int)(sink >> (cleave_classify(getchar()) & 31) & 1)));
    return 0;
}
