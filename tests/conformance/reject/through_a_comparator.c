// qsort calls its comparator as often as the secrets dictate.
#include <cleave.h>
#include <stdlib.h>

static int color(blue) values[4] = {3, 1, 2};
static int comparisons;

static int compare(const void *left, const void *right) {
    comparisons++; // error
    return *(const int *)left - *(const int *)right;
}

int main(void) {
    qsort(values, 4, sizeof *values, compare);
    return 0;
}
