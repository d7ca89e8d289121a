// A scalar release under a secret branch reveals the condition.
#include <cleave.h>

static int color(blue) secret = 1;

int main(void) {
    if (secret > 3)
        secret = cleave_declassify(secret & 1); // error
    return 0;
}
