// abort is allowed under a secret branch, but a message before it is not.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) secret = 1;

int main(void) {
    if (secret < 0) {
        puts("negative"); // error
        abort();
    }
    return 0;
}
