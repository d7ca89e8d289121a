// Hardened mode: a capacity that the host chooses checks nothing.
#include <cleave.h>

static char color(blue) inside[8];

int main(int argc, char **argv) {
    cleave_classify_bytes(inside, (size_t)argc, argv[0], (size_t)argc); // error
    return 0;
}
