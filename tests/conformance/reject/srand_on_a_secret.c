// A secret seed would stay behind in the host's generator.
#include <cleave.h>
#include <stdlib.h>

static int color(blue) secret = 1;

int main(void) {
    srand((unsigned)secret); // error
    return 0;
}
