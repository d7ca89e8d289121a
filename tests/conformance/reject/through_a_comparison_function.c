// The result of memcmp on a secret is secret.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static char color(blue) password[8];

int main(void) {
    if (memcmp(password, "letmein", 8) == 0)
        puts("welcome"); // error
    return 0;
}
