// A loop that never returns serves commands until a helper calls exit.
// stdin: +5 +7 ? *3 ? q +1
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static long color(blue) total;

static _Noreturn void quit(void) {
    printf("bye %ld\n", cleave_declassify(total));
    exit(4);
}

static long operand(void) { return cleave_classify(getchar() - '0'); }

int main(void) {
    for (;;) {
        int command = getchar();
        if (command == '+') total += operand();
        else if (command == '*') total *= operand();
        else if (command == '?') printf("%ld\n", cleave_declassify(total));
        else if (command == 'q' || command == EOF) quit();
    }
}
