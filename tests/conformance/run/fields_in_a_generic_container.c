// Code that knows only bytes and sizes still carries colored fields along.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct vector { void *items; size_t size, count, capacity; };

static void *resize(void *block, size_t size) {
    block = realloc(block, size);
    if (!block) abort();
    return block;
}
static void *at(struct vector *vector, size_t index) { return (char *)vector->items + index * vector->size; }
static void push(struct vector *vector, const void *item) {
    if (vector->count == vector->capacity)
        vector->items = resize(vector->items, ++vector->capacity * vector->size);
    memcpy(at(vector, vector->count++), item, vector->size);
}
static void shift(struct vector *vector, void *item) {
    memcpy(item, vector->items, vector->size);
    memmove(vector->items, at(vector, 1), --vector->count * vector->size);
}

struct sample { char kind; short color(blue) low; long color(red) high; };

int main(void) {
    struct vector samples = {.size = sizeof(struct sample)}, numbers = {.size = sizeof(int)};
    for (int i = 0; i < 3000; i++) {
        push(&samples, &(struct sample){'s', i, -i});
        push(&numbers, &(int){i});
    }
    struct sample first;
    shift(&samples, &first);
    shift(&samples, &first);
    struct sample *last = at(&samples, samples.count - 1);
    printf("%d %d %ld %d\n", cleave_declassify(first.low), cleave_declassify(last->low),
           cleave_declassify(last->high), *(int *)at(&numbers, 77));
    free(samples.items);
    return 0;
}
