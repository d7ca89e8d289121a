// A cleanup function wipes a colored local on each way out of its scope.
#include <cleave.h>
#include <stdio.h>

static int color(blue) wiped;

static void wipe(int (*cells)[4]) {
    wiped += (*cells)[0];
    for (int i = 0; i < 4; i++) ((volatile int *)*cells)[i] = 0;
}

int main(int argc, char **argv) {
    (void)argv;
    for (int i = 0; i < 6; i++) {
        int color(blue) cells[4] __attribute__((cleanup(wipe))) = {1 << i};
        if (i == argc) continue;
        if (i == argc + 2) break;
        cells[0] *= 100;
    }
    printf("%d\n", cleave_declassify(wiped));
    return 0;
}
