// A host branch may choose between a secret and free values, or between pointers into one enclave.
// args: x
#include <cleave.h>
#include <stdio.h>

static int color(blue) first = 11, color(blue) second = 22;

static int pick(int which) {
    if (which == 0) return 5;
    if (which == 1) return first;
    return -1;
}

int main(int argc, char **argv) {
    (void)argv;
    int value = argc > 1 ? first : 0;
    int *target = argc > 2 ? &first : &second;
    *target += value + pick(argc - 1) + pick(argc - 2) + pick(argc);
    printf("%d %d\n", cleave_declassify(first), cleave_declassify(second));
    return 0;
}
