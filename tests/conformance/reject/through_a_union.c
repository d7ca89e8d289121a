// Reading another member of a union does not wash its color.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    union { int whole; unsigned char bytes[4]; } pun = {secret};
    putchar(pun.bytes[0]); // error
    return 0;
}
