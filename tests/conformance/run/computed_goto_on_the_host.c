// A computed goto on host data is a host branch like any other.
// args: 0010112
#include <cleave.h>
#include <stdio.h>

static int color(blue) value;

int main(int argc, char **argv) {
    static const void *const handlers[] = {&&increment, &&twice, &&halt};
    const char *code = argv[argc - 1];
    goto *handlers[*code++ - '0'];
increment:
    value++;
    goto *handlers[*code++ - '0'];
twice:
    value *= 2;
    puts("doubled");
    goto *handlers[*code++ - '0'];
halt:
    printf("%d\n", cleave_declassify(value));
    return 0;
}
