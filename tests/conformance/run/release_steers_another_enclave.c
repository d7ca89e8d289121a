// One enclave's released verdict guards work in a second, which bounds a loop in a third.
// args: 12 4711 9
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(gate) pin = 4711;
static int color(vault) balance = 3;
static int color(audit) lines;

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!cleave_declassify(cleave_classify(atoi(argv[i])) == pin)) continue;
        while (cleave_declassify(balance-- > 0)) lines += 10;
    }
    printf("%d %d\n", cleave_declassify(balance), cleave_declassify(lines));
    return 0;
}
