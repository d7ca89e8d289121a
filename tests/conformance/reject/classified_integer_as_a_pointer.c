// A classified integer cast to a pointer is a host pointer, which no enclave may keep.
#include <cleave.h>
#include <stdlib.h>

static int color(blue) *target;

int main(int argc, char **argv) {
    target = (int *)cleave_classify(atol(argv[argc - 1])); // error
    return 0;
}
