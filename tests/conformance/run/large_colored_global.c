// Sixteen megabytes of colored zeroes and a large local work with the default settings.
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) table[4 << 20];

int main(void) {
    unsigned color(blue) window[16 << 10];
    for (unsigned i = 0; i < 16 << 10; i++) window[i] = table[i * 251] += i;
    printf("%u\n", cleave_declassify(window[16000] + table[(4 << 20) - 1]));
    return 0;
}
