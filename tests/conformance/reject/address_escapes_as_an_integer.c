// An integer made from a pointer keeps its object's label.
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    printf("%lx\n", (uintptr_t)&secret); // error
    return 0;
}
