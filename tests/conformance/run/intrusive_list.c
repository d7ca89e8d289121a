// A colored global may point at itself from its initialiser, and offsetof finds a link's owner.
#include <cleave.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

struct link { struct link *previous, *next; };
struct job { int cost; struct link link; };
static struct link color(blue) queue = {&queue, &queue};

int main(void) {
    for (int i = 1; i <= 5; i++) {
        struct job *job = malloc(sizeof *job);
        *job = (struct job){i, {queue.previous, &queue}};
        queue.previous = queue.previous->next = &job->link;
    }
    int digits = 0;
    for (struct link *link = queue.previous; link != &queue; link = link->previous)
        digits = digits * 10 + ((struct job *)((char *)link - offsetof(struct job, link)))->cost;
    printf("%d\n", cleave_declassify(digits));
    return 0;
}
