// Hardened mode: a classified value that is kept in host memory is the host's again.
#include <cleave.h>

static int color(blue) slots[4];
static int checked;

int main(int argc, char **argv) {
    (void)argv;
    checked = cleave_classify(argc) & 3;
    slots[checked] = 1; // error
    return 0;
}
