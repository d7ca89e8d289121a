// An object is in one enclave, even if its two uses do not overlap.
#include <cleave.h>
#include <string.h>

static char color(blue) left[8];
static char color(red) right[8];

int main(void) {
    char scratch[8]; // may be named
    strcpy(scratch, left); // error
    strcpy(scratch, right); // error
    return 0;
}
