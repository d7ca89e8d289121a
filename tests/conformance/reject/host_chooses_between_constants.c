// Hardened mode: a value chosen by a host branch is the host's, though each choice is free.
#include <cleave.h>

static int color(blue) slots[4];

int main(int argc, char **argv) {
    (void)argv;
    int index = 0;
    if (argc > 1) index = 3;
    slots[index] = 1; // error
    return 0;
}
