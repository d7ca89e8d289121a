// A function pointer that is passed as an argument, or kept in an enclave, is called there.
#include <cleave.h>
#include <stdio.h>

static int color(blue) private[4] = {1, 2, 3, 4};
static int public[4] = {5, 6, 7, 8};
static int (*color(blue) chosen)(int, int);

static int add(int left, int right) { return left + right; }
static int multiply(int left, int right) { return left * right; }

static int fold(const int *items, int (*combine)(int, int)) {
    int result = items[0];
    for (int i = 1; i < 4; i++) result = combine(result, items[i]);
    return result;
}

int main(void) {
    chosen = private[0] ? multiply : add;
    printf("%d %d %d\n", cleave_declassify(fold(private, add)), cleave_declassify(fold(private, chosen)), fold(public, multiply));
    return 0;
}
