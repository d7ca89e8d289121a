// Its other fields are the host's.
#include <cleave.h>

struct account { int id; long color(red) balance; };
static struct account first, second;

int main(void) {
    if (first.balance > 0) second = first; // error
    return 0;
}
