// A hundred thousand updates under host branches cost one wait.
// args: 100000
// max-waits: 1
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static long color(blue) totals[2];

int main(int argc, char **argv) {
    for (int i = atoi(argv[argc - 1]); i > 0; i--) {
        if (i % 3) totals[0] += cleave_classify(i);
        else totals[1]++;
    }
    printf("%ld\n", cleave_declassify(totals[0] - totals[1]));
    return 0;
}
