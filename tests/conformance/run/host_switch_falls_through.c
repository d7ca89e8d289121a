// The host's switch steers enclave work, through fall-through, ranges and a default in the middle.
// stdin: abcxq7a
#include <cleave.h>
#include <stdio.h>

static unsigned color(blue) total = 1;

int main(void) {
    for (int byte; (byte = getchar()) != EOF;) {
        switch (byte) {
        case 'a': total += 3; /* falls through */
        case 'b': total *= 5; break;
        default: putchar('?'); /* falls through */
        case 'c': total ^= 0x55; continue;
        case '0' ... '9': total -= 7; break;
        case 'q': break;
        }
        printf("%u\n", cleave_declassify(total));
    }
    return 0;
}
