// The secret reaches the printed parameter only in the third activation.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

static void rotate(int first, int second, int third, int depth) {
    printf("%d\n", first); // error
    if (depth > 0) rotate(second, third, 0, depth - 1);
}

int main(void) {
    rotate(0, 0, secret, 2);
    return 0;
}
