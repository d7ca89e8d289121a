// The right side of && runs only if the secret on its left is true.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    secret = secret && cleave_classify(getchar()); // error
    return 0;
}
