// The several results of one call cost one wait.
// args: 100
// max-waits: 100
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) low, color(blue) high, color(blue) cells[4];

int main(int argc, char **argv) {
    for (int i = atoi(argv[argc - 1]); i > 0; i--) {
        int shown[4];
        low += cleave_classify(i);
        high -= cleave_classify(i * i);
        cells[low & 3] = high;
        int first = cleave_declassify(low), second = cleave_declassify(high);
        cleave_declassify_bytes(shown, cells, sizeof cells);
        printf("%d %d %d\n", first, second, shown[i & 3]);
    }
    return 0;
}
