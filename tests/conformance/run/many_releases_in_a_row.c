// An enclave releases far more than a ring holds, while the host feeds another.
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) source = 1;
static unsigned color(red) sink;
static unsigned seen;

int main(void) {
    for (int i = 0; i < 200000; i++) {
        seen += cleave_declassify(source *= 69069);
        sink ^= cleave_classify(seen);
    }
    printf("%u %u\n", seen, cleave_declassify(sink));
    return 0;
}
