// Hardened mode: the host chooses how large an enclave's block is.
#include <cleave.h>
#include <stdlib.h>

static char color(blue) *buffer;

int main(int argc, char **argv) {
    (void)argv;
    buffer = malloc((size_t)argc); // error
    return 0;
}
