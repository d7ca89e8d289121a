// A local array that is written at a secret index is secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    int seen[4] = {0};
    seen[secret & 3] = 1; // may be named
    printf("%d\n", seen[0]); // error
    return 0;
}
