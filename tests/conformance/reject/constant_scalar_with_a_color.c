// A colored const scalar is secret, although a compiler may fold its value into each use.
#include <cleave.h>
#include <stdio.h>

static const int color(blue) pin = 4711;

int main(void) {
    printf("%d\n", pin); // error
    return 0;
}
