// The body of a do-while runs once before a secret, host or released test.
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) value = 1000;

int main(int argc, char **argv) {
    (void)argv;
    do value /= 3; while (value > 20);
    do value += 5; while (argc++ < 4);
    do printf("%u\n", cleave_declassify(value)); while (cleave_declassify(value /= 2));
    do value++; while (0);
    return (int)cleave_declassify(value);
}
