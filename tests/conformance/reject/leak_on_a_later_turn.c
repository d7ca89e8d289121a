// The secret reaches the printed variable only on the third turn.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    int first = 0, second = 0;
    for (int i = 0; i < 3; i++) {
        printf("%d\n", first); // error
        first = second;
        second = secret;
    }
    return 0;
}
