// Output that precedes a secret break depends on it from the second turn on.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    for (int i = 0; i < 10; i++) {
        putchar('*'); // error
        if (i == secret) break;
    }
    return 0;
}
