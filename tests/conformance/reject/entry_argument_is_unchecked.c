// Hardened mode: the arguments of a callback come from the host.
#include <cleave.h>

static int color(blue) slots[4];

static void mark(int index) {
    slots[index] = 1; // error
}

void (*callback)(int) = mark;

int main(void) {
    callback(1);
    return 0;
}
