// Relaxed mode takes host values as operands, bounds, sizes and release lengths.
// flags: --mode=relaxed
// args: 6
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) *cells;

int main(int argc, char **argv) {
    int count = atoi(argv[argc - 1]), shown[8] = {0};
    cells = malloc((size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++) cells[i] = i * argc + (count > 3 ? 100 : 200);
    if (cells[1] > count) cells[0] = count;
    cleave_declassify_bytes(shown, cells, (size_t)count * sizeof *cells);
    printf("%d %d %d\n", shown[0], shown[5], shown[6]);
    return 0;
}
