// The branch is three calls above the host effect.
#include <cleave.h>

static int color(blue) secret = 1;
static int calls;

static void count(void) {
    calls++; // error
}
static void inner(void) { count(); }
static void outer(void) { inner(); }

int main(void) {
    outer();
    if (secret)
        outer(); // error
    return 0;
}
