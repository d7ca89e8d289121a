// A colored local is secret whatever it was given.
#include <cleave.h>
#include <stdio.h>

int main(void) {
    int color(blue) pin = 1234;
    printf("%d\n", pin); // error
    return 0;
}
