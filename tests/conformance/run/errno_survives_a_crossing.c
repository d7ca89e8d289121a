// Talking to an enclave does not disturb the host's errno.
#include <cleave.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static unsigned color(blue) state = 1;

int main(void) {
    if (write(-1, "", 1) >= 0) return 1;
    for (int i = 0; i < 20000000; i++) state = state * 69069 + (state >> 7);
    unsigned shown = cleave_declassify(state);
    printf("%u %d\n", shown, errno == EBADF);
    return 0;
}
