// Colored globals, locals and allocations keep the alignment that they ask for.
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(4096) char color(blue) page[16];

int main(void) {
    _Alignas(256) char color(blue) local[16];
    char color(blue) *first = aligned_alloc(512, 512);
    void color(blue) *second;
    (void)posix_memalign(&second, 1024, 8);
    volatile uintptr_t addresses[] = {(uintptr_t)page, (uintptr_t)local, (uintptr_t)first, (uintptr_t)second};
    printf("%lu\n", cleave_declassify(addresses[0] % 4096 + addresses[1] % 256 + addresses[2] % 512 + addresses[3] % 1024));
    return 0;
}
