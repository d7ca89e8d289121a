// Endless recursion in an enclave meets a guard page.
// signal: SIGSEGV
#include <cleave.h>
#include <stdio.h>

static long color(blue) start = 1;

static long descend(long depth) {
    volatile long frame[32];
    frame[depth & 31] = depth;
    return depth == 0 ? 0 : descend(depth + 1) + frame[depth & 31];
}

int main(void) {
    printf("%ld\n", cleave_declassify(descend(start)));
    return 0;
}
