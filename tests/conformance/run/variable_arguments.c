// A variadic function is specialised like any other.
#include <cleave.h>
#include <stdarg.h>
#include <stdio.h>

static int color(blue) secret = 40;

static double total(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++) sum += i % 2 ? va_arg(arguments, double) : va_arg(arguments, int);
    va_end(arguments);
    return sum;
}

int main(int argc, char **argv) {
    (void)argv;
    printf("%g %g\n", cleave_declassify(total(3, secret, 0.5, 2)), total(2, argc, 1.5));
    return 0;
}
