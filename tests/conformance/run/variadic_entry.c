// The host may call a function with variable arguments through a pointer.
// flags: -g
#include <cleave.h>
#include <stdarg.h>
#include <stdio.h>

static long color(blue) total;

static long add(int count, ...) {
    va_list amounts;
    va_start(amounts, count);
    while (count-- > 0) total += cleave_classify(va_arg(amounts, int));
    va_end(amounts);
    return cleave_declassify(total);
}

long (*volatile callback)(int, ...) = add;

int main(void) {
    printf("%ld\n", callback(2, 10, 20));
    printf("%ld\n", callback(9, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    return 0;
}
