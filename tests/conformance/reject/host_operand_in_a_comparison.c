// Hardened mode: comparing with a secret is a use in the enclave.
#include <cleave.h>

static int color(blue) secret = 1;

int main(int argc, char **argv) {
    (void)argv;
    return cleave_declassify(secret == argc); // error
}
