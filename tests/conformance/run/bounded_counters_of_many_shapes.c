// Counters stay free when they run down or by steps, and whichever of the two tests comes first.
// stdin: abcdefghijklmnopqrstuvwxyz
#include <cleave.h>
#include <stdio.h>

static int color(blue) slots[8];

int main(void) {
    for (int i = 7; i >= 0; i--) {
        if (getchar() == 'e') break;
        slots[i] += 1;
    }
    for (size_t i = 0; i < 8 && getchar() != 'h'; i += 2) slots[i] += 10;
    for (unsigned i = 0; getchar() != EOF && i < 8; i++) slots[i] += 100;
    for (int i = 0; i < 8; i++) printf("%d ", cleave_declassify(slots[i]));
    return 0;
}
