// A local vector takes the color of its items, and realloc follows it there.
// args: 1000
#include <cleave.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

struct vector { long *items; size_t count, capacity; };
static long color(blue) seed = 3;

static void push(struct vector *vector, long item) {
    if (vector->count == vector->capacity) {
        vector->capacity = vector->capacity ? 2 * vector->capacity : 4;
        vector->items = realloc(vector->items, vector->capacity * sizeof *vector->items);
        assert(vector->items);
    }
    vector->items[vector->count++] = item;
}

static long drain(struct vector *vector) {
    long sum = 0;
    for (long *item = vector->items; item != vector->items + vector->count; item++) sum += *item;
    free(vector->items);
    return sum;
}

int main(int argc, char **argv) {
    struct vector private = {0}, public = {0};
    for (int i = atoi(argv[argc - 1]); i > 0; i--) {
        push(&private, seed = seed * 17 % 1009);
        push(&public, i);
    }
    printf("%ld %ld\n", cleave_declassify(drain(&private)), drain(&public));
    return 0;
}
