// main returns only constants, but a secret chooses between them.
#include <cleave.h>

static int color(blue) secret = 1;

int main(void) {
    return secret > 5 ? 2 : 3; // error
}
