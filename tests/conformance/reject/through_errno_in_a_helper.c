// errno keeps its label across a return and into another function.
#include <cleave.h>
#include <errno.h>
#include <math.h>

static double color(blue) value = -1;

static void compute(void) { value = sqrt(value); }
static int failed(void) { return errno != 0; }

int main(void) {
    compute();
    return failed(); // error
}
