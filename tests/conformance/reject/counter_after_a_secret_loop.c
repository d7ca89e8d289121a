// A counter of constants reveals where a secret stopped it.
#include <cleave.h>
#include <stdio.h>

static char color(blue) text[8] = {1, 2, 3};

int main(void) {
    int length = 0;
    while (text[length]) length++;
    printf("%d\n", length); // error
    return 0;
}
