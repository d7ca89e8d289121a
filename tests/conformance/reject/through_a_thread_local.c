#include <cleave.h>

static _Thread_local int color(blue) secret;
static _Thread_local int visible;

int main(void) {
    visible = secret; // error
    return 0;
}
