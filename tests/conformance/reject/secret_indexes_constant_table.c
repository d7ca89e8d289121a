// What a secret looks up in constant data is secret.
#include <cleave.h>
#include <stdio.h>

static const char digits[] = "0123456789abcdef";
static int color(blue) secret = 1;

int main(void) {
    putchar(digits[secret & 15]); // error
    return 0;
}
