// A secret decides whether the rest of the turn runs.
#include <cleave.h>

static int color(blue) secret = 1;
int visible;

int main(void) {
    for (int i = 0; i < 10; i++) {
        if (secret >> i & 1) continue;
        visible = 1; // error
    }
    return 0;
}
