// Only a fresh allocation's null test is free.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) *buffer;
static int color(blue) secret = 1;

int main(void) {
    if (secret) buffer = malloc(8);
    if (buffer)
        puts("allocated"); // error
    return 0;
}
