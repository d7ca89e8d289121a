// Classifying a value does not change the variable that it came from.
#include <cleave.h>

static int color(blue) slots[4];

int main(int argc, char **argv) {
    (void)argv;
    if (cleave_classify(argc) < 4)
        slots[argc] = 1; // error
    return 0;
}
