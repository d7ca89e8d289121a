// The size of a variable-length array is as secret as its bound.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    char color(blue) cells[secret];
    printf("%zu\n", sizeof cells); // error
    return 0;
}
