// Structs with colored fields are passed, returned, chosen and nested; each copy is its own.
#include <cleave.h>
#include <stdio.h>

struct money { int currency; long color(red) amount; };
struct order { int id; struct money prices[2]; char color(blue) note[8]; };

static struct money twice(struct money money) { money.amount *= 2; return money; }
static struct money of(int amount) { return (struct money){1, cleave_classify(amount)}; }
static struct money named(void) { struct money made = {0}; made.amount += 3; return made; }
static struct order reorder(struct order order) { order.prices[1] = twice(order.prices[0]); return order; }

int main(int argc, char **argv) {
    (void)argv;
    struct money (*through)(struct money) = twice;
    struct order first = {7, {{1, 10}}, "ab"}, second = reorder(first);
    struct money chosen = argc > 1 ? of(5) : through(of(argc + 5));
    first.prices[0].amount++;
    printf("%ld %ld %ld %ld %ld %d\n", cleave_declassify(first.prices[1].amount),
           cleave_declassify(second.prices[0].amount), cleave_declassify(second.prices[1].amount),
           cleave_declassify(chosen.amount), cleave_declassify(named().amount),
           cleave_declassify(second.note[1]));
    return 0;
}
