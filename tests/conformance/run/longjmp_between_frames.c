// A jump reaches the right one of several live frames, also from a callback and with a link.
#include <cleave.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static long color(blue) trail = 1;
static long color(red) echo;
static jmp_buf *target;

static int compare(const void *left, const void *right) {
    trail += 100;
    if (left != right) longjmp(*target, 2);
    return 0;
}

static void descend(int depth) {
    jmp_buf here;
    long color(blue) mine = trail;
    if (depth == 2) target = &here;
    if (setjmp(here)) {
        echo += cleave_declassify(mine);
        return;
    }
    trail = trail * 3 + 1;
    if (depth < 5) descend(depth + 1);
    else qsort((int[]){2, 1}, 2, sizeof(int), compare);
    trail ^= 5;
}

int main(void) {
    for (int i = 0; i < 3; i++) descend(0);
    printf("%ld %ld\n", cleave_declassify(trail), cleave_declassify(echo));
    return 0;
}
