// Code that runs before main is checked too.
#include <cleave.h>

static int color(blue) secret = 1;
int visible;

__attribute__((constructor)) static void prepare(void) {
    visible = secret; // error
}

int main(void) { return 0; }
