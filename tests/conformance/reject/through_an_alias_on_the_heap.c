// A secret is written through one pointer and read through another.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) secret = 1;

int main(void) {
    int *cell = malloc(sizeof *cell), **holder = malloc(sizeof *holder);
    *holder = cell;
    **holder = secret;
    printf("%d\n", *cell); // error
    return 0;
}
