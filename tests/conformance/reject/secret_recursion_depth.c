// The depth of a recursion that prints is a secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

static void descend(int depth) {
    putchar('*'); // error
    if (depth > 0) descend(depth - 1);
}

int main(void) {
    descend(secret);
    return 0;
}
