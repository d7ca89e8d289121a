// A colored parameter is secret whatever the caller passed.
#include <cleave.h>
#include <stdio.h>

static void show(int color(blue) pin) {
    printf("%d\n", pin); // error
}

int main(void) {
    show(1234);
    return 0;
}
