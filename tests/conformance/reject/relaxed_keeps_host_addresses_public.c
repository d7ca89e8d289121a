// Relaxed mode does not let a secret choose which host byte is read.
// flags: --mode=relaxed
#include <cleave.h>

static int color(blue) secret = 1;

int main(int argc, char **argv) {
    secret = argv[argc - 1][secret]; // error
    return 0;
}
