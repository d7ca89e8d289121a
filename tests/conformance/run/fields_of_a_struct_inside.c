// A struct that lives in an enclave holds its fields of that color itself.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { int weight; int color(blue) value; struct node *next; };

static struct node color(blue) *inside;

static void bump(struct node *node) { node->value += 2; }

int main(void) {
    struct node outside = {1, 1, NULL};
    inside = calloc(2, sizeof *inside);
    bump(inside);
    bump(&outside);
    inside[1] = inside[0];
    inside = realloc(inside, 50 * sizeof *inside);
    memmove(inside + 1, inside, 2 * sizeof *inside);
    printf("%d %d\n", cleave_declassify(inside[2].value), cleave_declassify(outside.value));
    free(inside);
    return 0;
}
