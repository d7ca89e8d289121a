// A threaded interpreter runs secret bytecode.
// max-waits: 1
#include <cleave.h>
#include <stdio.h>

static unsigned char color(blue) program[] = {0, 0, 1, 0, 1, 1, 2};

static int interpret(const unsigned char *code) {
    static const void *const handlers[] = {&&increment, &&twice, &&halt};
    int value = 0;
    goto *handlers[*code++];
increment:
    value++;
    goto *handlers[*code++];
twice:
    value *= 2;
    goto *handlers[*code++];
halt:
    return value;
}

int main(void) {
    printf("%d\n", cleave_declassify(interpret(program)));
    return 0;
}
