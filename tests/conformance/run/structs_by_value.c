// Structs in registers and in memory are passed, returned and assigned at every label.
#include <cleave.h>
#include <stdio.h>

struct pair { int low, high; };
struct mixed { double real; long whole; };
struct wide { long cells[9]; };
static struct pair color(blue) pair = {1, 2};
static struct mixed color(blue) mixed = {0.5, 4};
static struct wide color(red) wide = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
static struct wide public = {{10, 20}};

static struct pair swap(struct pair value) { return (struct pair){value.high, value.low}; }
static struct mixed scale(struct mixed value, struct pair by) { return (struct mixed){value.real * by.low, value.whole * by.high}; }

static struct wide accumulate(struct wide value) {
    for (int i = 1; i < 9; i++) value.cells[i] += value.cells[i - 1];
    return value;
}

int main(void) {
    pair = swap(pair);
    mixed = scale(mixed, swap(pair));
    struct wide twice = accumulate(accumulate(wide));
    printf("%d %g %ld\n", cleave_declassify(pair.low), cleave_declassify(mixed.real), cleave_declassify(mixed.whole));
    printf("%ld %ld %ld\n", cleave_declassify(twice.cells[8]), cleave_declassify(wide.cells[8]), accumulate(public).cells[8]);
    return 0;
}
