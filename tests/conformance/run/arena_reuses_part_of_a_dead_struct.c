// Plain bytes may cover part of a dead struct's colored field, if the next struct sets it again.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item { int id; long color(blue) value; };

int main(int argc, char **argv) {
    char *arena = malloc(64);
    struct item *first = (struct item *)arena;
    first->value = 5;
    memcpy(arena, "only twelve.", 11 + argc);
    struct item *second = (struct item *)arena;
    second->value = 7;
    printf("%ld\n", cleave_declassify(second->value));
    return 0;
}
