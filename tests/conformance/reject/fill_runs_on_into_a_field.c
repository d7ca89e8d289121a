#include <cleave.h>
#include <stddef.h>
#include <string.h>

struct account { int id, flags; long color(red) balance; };

int main(void) {
    struct account account = {1, 2, 3};
    memset(&account.flags, 0, sizeof account - offsetof(struct account, flags)); // error
    return 0;
}
