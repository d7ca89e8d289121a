// Declassifying a value does not change the variable that it came from.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    int copy = secret;
    printf("%d\n", cleave_declassify(copy));
    printf("%d\n", copy); // error
    return 0;
}
