// Both strings are constant, but which one is printed is a secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    puts(secret ? "yes" : "no"); // error
    return 0;
}
