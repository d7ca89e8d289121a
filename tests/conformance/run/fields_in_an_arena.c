// Structs are cut from a global array of bytes, and cleared with it.
#include <cleave.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct link { struct link *next; };
struct item { char kind; struct link link; int color(blue) value; };

static _Alignas(16) char arena[4096];
static size_t used;
static void *take(size_t size) { used += size; return arena + used - size; }

int main(void) {
    for (int round = 0; round < 2; round++) {
        struct link *list = NULL;
        for (int i = 0; i < 10; i++) {
            struct item *item = take(sizeof *item);
            item->value += i;
            item->link.next = list;
            list = &item->link;
        }
        int total = 0;
        for (; list; list = list->next)
            total += ((struct item *)((char *)list - offsetof(struct item, link)))->value;
        printf("%d\n", cleave_declassify(total));
        memset(arena, 0, used);
        used = 0;
    }
    return 0;
}
