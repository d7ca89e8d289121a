// cleave_classify leaves no way to print a secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    printf("%d\n", cleave_classify(secret)); // error
    return 0;
}
