// A fill may use any byte, and a copy may take only some fields.
#include <cleave.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct key { int id; int color(blue) first; char gap; long color(blue) second; };

int main(void) {
    struct key filled, partial = {1, 2, 3, 4};
    memset(&filled, 0xff, sizeof filled);
    int *inside = &partial.first;
    memcpy(&partial, &filled, offsetof(struct key, gap));
    printf("%d %ld\n", cleave_declassify(*inside), cleave_declassify(partial.second));
    memset(&partial, 0, sizeof partial);
    printf("%d\n", cleave_declassify(*inside));
    return 0;
}
