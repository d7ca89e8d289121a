// memcpy does not release to another enclave.
#include <cleave.h>
#include <string.h>

static char color(blue) left[8];
static char color(red) right[8];

int main(void) {
    memcpy(right, left, sizeof right); // error
    return 0;
}
