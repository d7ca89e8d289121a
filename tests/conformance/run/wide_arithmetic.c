// long double, complex and 128-bit arithmetic need the compiler's support routines inside.
#include <cleave.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

static long double color(blue) precise = 2.0L;
static double complex color(blue) wave = 1.0 + 2.0 * I;
static unsigned __int128 color(blue) huge = (unsigned __int128)1 << 100;

int main(int argc, char **argv) {
    (void)argv;
    precise = sqrtl(precise) / cleave_classify(argc + 2.0L);
    wave = wave * wave / (wave - 1.0);
    huge = huge / cleave_classify((unsigned __int128)argc * 1000003) % 0xffffffffffffffc5u;
    printf("%La %g %g\n", cleave_declassify(precise), cleave_declassify(creal(wave)), cleave_declassify(cimag(wave)));
    printf("%g\n", cleave_declassify((double)huge));
    return 0;
}
