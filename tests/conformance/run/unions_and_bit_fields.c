// Type punning, bit-fields and packed members work in a colored object.
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

union bits { float real; uint32_t word; struct { unsigned fraction : 23, exponent : 8, sign : 1; }; };
struct __attribute__((packed)) header { char tag; signed delta : 5; _Bool urgent : 1; uint64_t serial; };
static union bits color(blue) number = {-6.5f};
static struct header color(blue) header = {'h', -3, 0, 1ull << 60};

int main(int argc, char **argv) {
    (void)argv;
    union bits copy = number;
    copy.exponent += cleave_classify(argc);
    copy.sign = 0;
    header.delta *= 4;
    header.urgent = header.serial++ != 0;
    printf("%g %x\n", cleave_declassify(copy.real), cleave_declassify(number.word));
    printf("%d %d %lx\n", cleave_declassify(header.delta), cleave_declassify(header.urgent), cleave_declassify(header.serial));
    return 0;
}
