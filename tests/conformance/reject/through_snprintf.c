// A buffer that a secret is formatted into is secret.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    char text[16];
    snprintf(text, sizeof text, "%d", secret);
    puts(text); // error
    return 0;
}
