// An atomic update of host memory is a store.
#include <cleave.h>

static int color(blue) secret = 1;
int visible;

int main(void) {
    __atomic_fetch_add(&visible, secret, __ATOMIC_RELAXED); // error
    return 0;
}
