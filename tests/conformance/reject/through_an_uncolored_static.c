// An uncolored static local is host memory.
#include <cleave.h>

static int color(blue) secret = 1;

static int remember(int value) {
    static int last;
    int previous = last;
    last = value; // error
    return previous;
}

int main(void) {
    remember(secret);
    return 0;
}
