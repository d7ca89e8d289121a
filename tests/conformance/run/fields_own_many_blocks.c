// Blocks that twins point to are freed and reused far beyond the size of the heap.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct slot { int used; size_t color(store) size; char color(store) *bytes; };

int main(void) {
    static struct slot *slots[64];
    for (int i = 0; i < 20000; i++) {
        struct slot **slot = &slots[i % 64];
        if (*slot) free((*slot)->bytes), free(*slot);
        struct slot *fresh = *slot = malloc(sizeof **slot);
        fresh->size = 30000 + i;
        fresh->bytes = malloc(30000 + i);
        if (!fresh->bytes) return 1;
        fresh->bytes[fresh->size - 1] = (char)i;
    }
    printf("%d\n", cleave_declassify(slots[5]->bytes[slots[5]->size - 1]));
    return 0;
}
