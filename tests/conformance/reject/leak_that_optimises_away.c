// Verdicts do not depend on what the optimiser could prove.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    int copy = secret;
    printf("%d\n", copy - copy); // error
    return 0;
}
