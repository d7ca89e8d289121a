// A predicate returns only constants, but a secret chooses between them.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

static int is_large(int value) {
    if (value > 100) return 1;
    return 0;
}

int main(void) {
    printf("%d\n", is_large(5));
    printf("%d\n", is_large(secret)); // error
    return 0;
}
