// Bit counts, byte swaps, overflow checks and hints are ordinary operations on a secret.
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) word = 0x00f01234;

int main(void) {
    unsigned product;
    int overflowed = __builtin_mul_overflow(word, word, &product);
    if (__builtin_expect(overflowed, 1)) word = __builtin_bswap32(word);
    __builtin_prefetch(&word);
    printf("%d %d %x\n", cleave_declassify(__builtin_popcount(word)), cleave_declassify(__builtin_clz(word)), cleave_declassify(product));
    return 0;
}
