// One comparator serves qsort and bsearch in an enclave and on the host.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct record { int key; char tag; };
static struct record color(blue) private[5] = {{9, 'a'}, {2, 'b'}, {7, 'c'}, {4, 'd'}, {5, 'e'}};
static struct record public[3] = {{3, 'x'}, {1, 'y'}, {2, 'z'}};

static int by_key(const void *left, const void *right) {
    return ((const struct record *)left)->key - ((const struct record *)right)->key;
}

int main(void) {
    qsort(private, 5, sizeof *private, by_key);
    qsort(public, 3, sizeof *public, by_key);
    struct record wanted = {private[0].key + 5, 0};
    struct record *found = bsearch(&wanted, private, 5, sizeof *private, by_key);
    printf("%c %c\n", cleave_declassify(found ? found->tag : '-'), public[0].tag);
    return 0;
}
