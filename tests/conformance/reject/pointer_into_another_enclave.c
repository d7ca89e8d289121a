// Enclave memory never points out of its enclave.
#include <cleave.h>

static int color(blue) secret = 1;
static int color(red) *alias;

int main(void) {
    alias = &secret; // error
    return 0;
}
