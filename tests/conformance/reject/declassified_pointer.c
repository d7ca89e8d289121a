// cleave_declassify is not for pointers.
#include <cleave.h>

static int color(blue) secret = 1;

int main(void) {
    return cleave_declassify(&secret) != NULL; // error
}
