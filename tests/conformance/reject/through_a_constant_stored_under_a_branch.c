// A local array that is written under a secret branch is secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(int argc, char **argv) {
    (void)argv;
    int flags[4] = {0};
    if (secret) flags[cleave_classify(argc) & 3] = 1; // may be named
    printf("%d\n", flags[1]); // error
    return 0;
}
