// A declaration in a loop, calloc and a reused block each start from their own initial values.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct cell { int tag; int color(blue) value; };
struct row { int tag; struct cell cells[40]; };

int main(void) {
    for (int round = 0; round < 3; round++) {
        struct cell one = {.tag = round}, several[5] = {{1, 2}};
        struct row row = {round};
        struct cell *heap = calloc(3, sizeof *heap);
        printf("%d\n", cleave_declassify(one.value + several[4].value + row.cells[39].value + heap[2].value));
        one.value = several[4].value = row.cells[39].value = heap[2].value = 9;
        free(heap);
    }
    return 0;
}
