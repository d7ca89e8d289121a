// Relaxed mode copies a host struct without pointers into an enclave.
// flags: --mode=relaxed
#include <cleave.h>
#include <stdio.h>

struct limits { long low, high, step; };
static struct limits color(blue) current;
struct limits requested = {1, 9, 2};

int main(void) {
    current = requested;
    requested.high = 0;
    printf("%ld\n", cleave_declassify(current.low + current.high * current.step));
    return 0;
}
