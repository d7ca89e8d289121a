// A secret chooses which case prints.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 1;

int main(void) {
    switch (secret) {
    case 1: secret++; break;
    case 2: puts("two"); // error
    }
    return 0;
}
