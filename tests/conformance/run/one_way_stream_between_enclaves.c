// One enclave releases far more than a link holds while the host has moved on.
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) source = 1;
static unsigned color(red) sink;

int main(void) {
    for (int i = 0; i < 300000; i++) sink = sink * 33 + cleave_declassify(source *= 69069);
    puts("sent");
    printf("%u\n", cleave_declassify(sink));
    return 0;
}
