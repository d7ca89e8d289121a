// Pointers carved from a colored pool, and aligned through an integer, stay in the enclave.
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

struct item { struct item *next; long value; };
static _Alignas(16) char color(blue) pool[4096];
static size_t color(blue) used;

static void *carve(size_t size) {
    uintptr_t start = ((uintptr_t)(pool + used) + 15) & ~(uintptr_t)15;
    used = start + size - (uintptr_t)pool;
    return (void *)start;
}

int main(void) {
    struct item *head = NULL;
    for (int i = 0; i < 20; i++) {
        carve((size_t)i);
        struct item *item = carve(sizeof *item);
        *item = (struct item){head, i};
        head = item;
    }
    long sum = 0;
    for (; head; head = head->next) sum = sum * 2 + head->value;
    printf("%ld %zu\n", cleave_declassify(sum), cleave_declassify(used));
    return 0;
}
