// Where a result goes decides where it is allocated, through two wrappers and an out-parameter.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int color(blue) *blue_cells;
static int color(red) **red_rows;
static int *host_cells;

static void *checked(size_t size) {
    void *memory = malloc(size);
    if (memory == NULL) {
        perror("malloc");
        exit(2);
    }
    return memory;
}

static void *zeroed(size_t count, size_t size) { return memset(checked(count * size), 0, count * size); }
static void create(int **out, int first) { (*out = zeroed(4, sizeof **out))[0] = first; }

int main(void) {
    create(&blue_cells, 1);
    create(&host_cells, 2);
    red_rows = zeroed(2, sizeof *red_rows);
    create(&red_rows[1], 3);
    printf("%d %d %d\n", cleave_declassify(blue_cells[0] + blue_cells[3]), host_cells[0], cleave_declassify(red_rows[1][0]));
    return 0;
}
