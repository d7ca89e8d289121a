// break, continue, goto and return leave nested loops on host, secret and released conditions.
// args: 3
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) grid[5][5], color(blue) visits;

static int search(int wanted) {
    for (int row = 0; row < 5; row++)
        for (int column = 0; column < 5; column++) {
            if (grid[row][column] % 2) continue;
            if (grid[row][column] > 20) break;
            if (grid[row][column] == wanted) return row * 10 + column;
        }
    return -1;
}

int main(int argc, char **argv) {
    int stop = atoi(argv[argc - 1]);
    for (int i = 0; i < 25; i++) grid[i / 5][i % 5] = i;
    for (int row = 0; row < 5; row++) {
        for (int column = 0; column < 5; column++) {
            if (column == stop) break;
            if (cleave_declassify(grid[row][column] == 6)) continue;
            if (row == stop && column == 1) goto finished;
            visits += search(grid[row][column]);
        }
        printf("row %d\n", row);
    }
finished:
    printf("%d\n", cleave_declassify(visits));
    return 0;
}
