// Where strchr stopped in a secret is secret.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static char color(blue) text[8] = {'a', ':'};

int main(void) {
    printf("%td\n", strchr(text, ':') - text); // error
    return 0;
}
