// The null test of a fresh allocation of free size is free, also when the allocation fails.
// args: 4611686018427387904
// expect: no room
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) *buffer;

int main(int argc, char **argv) {
    size_t size = cleave_classify((size_t)atol(argv[argc - 1]));
    char *fresh = malloc(size);
    if (!fresh) {
        puts("no room");
        fresh = malloc(16);
    }
    buffer = fresh;
    buffer[0] = 'x';
    printf("%c\n", cleave_declassify(buffer[0]));
    return 0;
}
