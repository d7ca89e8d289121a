// Only a value computed before a secret branch may be classified under it.
#include <cleave.h>

static int color(blue) secret = 1;
volatile int visible;

int main(void) {
    if (secret)
        secret = cleave_classify(visible); // error
    return 0;
}
