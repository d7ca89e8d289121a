// errno takes the label of the call that set it.
#include <cleave.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) digits[32];
static long color(blue) value;

int main(void) {
    value = strtol(digits, NULL, 10);
    printf("%d\n", errno); // error
    return 0;
}
