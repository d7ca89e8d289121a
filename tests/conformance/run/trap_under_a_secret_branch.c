// Like abort, a trap does not make later code depend on the secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 4;

int main(void) {
    if (secret == 5) __builtin_trap();
    puts("went on");
    return 0;
}
