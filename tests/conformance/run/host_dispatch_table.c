// Handlers whose addresses the host holds are entries, and may use an enclave.
// stdin: 0012012
#include <cleave.h>
#include <stdio.h>

static int color(blue) total = 1;

static void increment(void) { total++; }
static void triple(void) { total *= 3; }
static void show(void) { printf("%d\n", cleave_declassify(total)); }

static void (*handlers[3])(void);

int main(void) {
    handlers[0] = increment, handlers[1] = triple, handlers[2] = show;
    for (int byte; (byte = getchar()) != EOF;) {
        handlers[byte - '0']();
        total += 10;
    }
    return 0;
}
