// Relaxed mode does not read host memory for a secret length.
// flags: --mode=relaxed
#include <cleave.h>
#include <string.h>

static size_t color(blue) wanted = 3;
static char color(blue) inside[8];

int main(int argc, char **argv) {
    memcpy(inside, argv[argc - 1], wanted); // error
    return 0;
}
