// A helper that only aborts does not make the code after its call secret-dependent.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) balance = 5;

static void require(int condition) {
    if (!condition) abort();
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        require(balance-- > 0);
        printf("step %d\n", i);
    }
    return cleave_declassify(balance);
}
