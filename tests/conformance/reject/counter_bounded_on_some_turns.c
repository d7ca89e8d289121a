// Hardened mode: the host can steer round the test that would bound the counter.
#include <cleave.h>
#include <stdio.h>

static char color(blue) line[16];

int main(void) {
    for (int i = 0;; i++) {
        int byte = getchar();
        if (byte == EOF) break;
        if (byte == ' ') {
            if (i >= 16) break;
        }
        line[i] = 1; // error
    }
    return 0;
}
