#include <cleave.h>

struct account { int id; long color(red) balance; };
static struct account accounts[4];

int main(void) {
    accounts[accounts[0].balance & 3].balance = 1; // error
    return 0;
}
