// Whether an allocation of secret size failed is secret.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static size_t color(blue) secret = 3;
static char color(blue) *buffer;

int main(void) {
    char *fresh = malloc(secret);
    if (!fresh)
        puts("too large"); // error
    buffer = fresh;
    return 0;
}
