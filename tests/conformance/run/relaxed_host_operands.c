// Relaxed mode copies in the host operands of memcpy, strcpy, memcmp, strcmp and snprintf.
// flags: --mode=relaxed
// args: sesame sesamf
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static char color(blue) first[16], color(blue) second[16], color(blue) joined[40];

int main(int argc, char **argv) {
    strcpy(first, argv[1]);
    memcpy(second, argv[2], strlen(argv[2]) + 1);
    snprintf(joined, sizeof joined, "%s+%s+%d", first, argv[2], argc);
    printf("%d %d\n", cleave_declassify(memcmp(first, argv[2], 6) < 0), cleave_declassify(strcmp(argv[2], second) == 0));
    printf("%zu\n", cleave_declassify(strlen(joined)));
    return 0;
}
