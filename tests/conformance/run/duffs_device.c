// A secret count jumps into the middle of a loop.
#include <cleave.h>
#include <stdio.h>

static int color(blue) count = 11;
static int color(blue) source[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

int main(void) {
    int *next = source, sum = 0, turns = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum += *next++;
    case 3:      sum += *next++;
    case 2:      sum += *next++;
    case 1:      sum += *next++;
            } while (--turns > 0);
    }
    printf("%d\n", cleave_declassify(sum));
    return 0;
}
