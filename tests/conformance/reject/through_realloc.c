// A reallocated block keeps its color.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) *buffer;

int main(void) {
    buffer = calloc(8, 1);
    char *moved = realloc(buffer, 16);
    putchar(moved[0]); // error
    return 0;
}
