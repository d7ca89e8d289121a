// A colored parameter does not take another enclave's secret.
#include <cleave.h>

static int color(blue) secret = 1;

static int twice(int color(red) value) { return 2 * value; } // may be named

int main(void) {
    return cleave_declassify(twice(secret)); // error
}
