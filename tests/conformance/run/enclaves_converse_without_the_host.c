// Two enclaves exchange 40,000 releases, and the host waits only for the last.
// max-waits: 1
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) left = 1;
static unsigned color(red) right = 2;

int main(void) {
    for (int i = 0; i < 20000; i++) {
        left = left * 5 + cleave_declassify(right >> 3);
        right = right * 7 + cleave_declassify(left >> 5);
    }
    printf("%u\n", cleave_declassify(right));
    return 0;
}
