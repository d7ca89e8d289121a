// Arrays of classified and secret size live on the enclave's stack, and a loop gives theirs back.
// args: 900
#include <cleave.h>
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) seed = 7;

int main(int argc, char **argv) {
    int size = cleave_classify(atoi(argv[argc - 1]));
    if (size < 1 || size > 1000) return 1;
    long sum = 0;
    for (int turn = 0; turn < 20000; turn++) {
        int cells[size];
        char public[argc + turn % 3];
        cells[turn % size] = seed + turn;
        public[0] = (char)turn;
        sum += cells[turn % size] + cleave_classify(public[0]);
    }
    int *extra = alloca((size_t)seed * sizeof *extra);
    for (int i = 0; i < seed; i++) extra[i] = i * seed;
    printf("%ld\n", cleave_declassify(sum + extra[seed - 1]));
    return 0;
}
