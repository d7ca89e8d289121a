// snprintf, strtod, atoi and the maths library work on secrets, with out-parameters inferred.
#include <cleave.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double color(blue) amount = 1234.5;

int main(void) {
    char text[64] = {0}, shown[64], *end;
    int exponent;
    double fraction = frexp(amount, &exponent);
    int length = snprintf(text, sizeof text, "%.3f %d %-4s|", pow(floor(amount), 2) + fmod(amount, 7), exponent, "kg");
    double parsed = strtod(text, &end);
    cleave_declassify_bytes(shown, text, (size_t)length + 1);
    printf("%s %g %.3f %d\n", shown, cleave_declassify(fraction), cleave_declassify(log(parsed)), cleave_declassify(atoi(end)));
    return 0;
}
