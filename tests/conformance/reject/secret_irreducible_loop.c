// A secret chooses the way into a loop that prints.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    int turns = 0;
    if (secret) goto middle;
top:
    putchar('*'); // error
middle:
    if (++turns < 3) goto top;
    return 0;
}
