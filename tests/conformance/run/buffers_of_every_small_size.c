// Buffers of 0 to 70 bytes cross at every alignment, and touch no neighbouring byte.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static unsigned char color(blue) inside[96];

int main(void) {
    unsigned char source[96], target[96];
    unsigned checksum = 0;
    for (int i = 0; i < 96; i++) source[i] = (unsigned char)(i + 1);
    for (size_t size = 0; size <= 70; size++)
        for (size_t offset = 0; offset < 9; offset++) {
            memset(inside, 0xaa, sizeof inside);
            memset(target, 0x55, sizeof target);
            cleave_classify_bytes(inside + offset, size, source + 8 - offset, size);
            cleave_declassify_bytes(target + offset / 2, inside, size + offset % 3 * offset);
            for (int i = 0; i < 96; i++) checksum = checksum * 31 + target[i];
        }
    printf("%u\n", checksum);
    return 0;
}
