// Constructors, main, exit handlers and destructors reach the enclave in their usual order.
// expect: 12345
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) trail;

static void mark(int digit) { trail = trail * 10 + digit; }
static void handler(void) { mark(4); }

__attribute__((constructor(102))) static void second(void) { mark(2); }
__attribute__((constructor(101))) static void first(void) { mark(1); }

__attribute__((destructor)) static void last(void) {
    mark(5);
    printf("%d\n", cleave_declassify(trail));
}

int main(void) {
    atexit(handler);
    mark(3);
    return 0;
}
