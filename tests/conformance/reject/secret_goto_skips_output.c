// A secret decides whether a jump passes over a host effect.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    if (secret) goto done;
    puts("zero"); // error
done:
    return 0;
}
