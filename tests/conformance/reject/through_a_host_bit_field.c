// One bit is a leak.
#include <cleave.h>

static int color(blue) secret = 1;
struct { unsigned low : 1, rest : 7; } flags;

int main(void) {
    flags.low = secret & 1; // error
    return 0;
}
