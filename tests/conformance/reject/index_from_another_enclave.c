// One enclave's secret chooses an address in another.
#include <cleave.h>

static int color(blue) secret = 1;
static int color(red) slots[4];

int main(void) {
    slots[secret & 3] = 1; // error
    return 0;
}
