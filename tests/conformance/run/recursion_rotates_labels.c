// A recursive call passes its arguments at other labels than it received.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 5;

static int rotate(int first, int second, int third, int depth) {
    return depth == 0 ? first : rotate(second, third, first + 1, depth - 1);
}

int main(void) {
    for (int depth = 0; depth < 7; depth++) printf("%d ", cleave_declassify(rotate(1, 2, secret, depth)));
    printf("%d\n", rotate(1, 2, 3, 4));
    return 0;
}
