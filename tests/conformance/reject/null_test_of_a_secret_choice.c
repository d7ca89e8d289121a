// A secret decides whether the tested pointer is a fresh allocation at all.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) *buffer;
static int color(blue) secret = 1;

static char *perhaps(int wanted) { return wanted ? malloc(8) : NULL; }

int main(void) {
    char *fresh = perhaps(secret);
    if (!fresh)
        puts("zero"); // error
    buffer = fresh;
    return 0;
}
