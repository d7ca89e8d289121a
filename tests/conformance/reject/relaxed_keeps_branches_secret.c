// Relaxed mode still refuses an indirect leak.
// flags: --mode=relaxed
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(int argc, char **argv) {
    (void)argv;
    if (secret == argc)
        puts("guessed"); // error
    return 0;
}
