// A local that a helper fills with a secret is secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

static void fetch(int *out) { *out = secret; }

int main(void) {
    int value;
    fetch(&value);
    printf("%d\n", value); // error
    return 0;
}
