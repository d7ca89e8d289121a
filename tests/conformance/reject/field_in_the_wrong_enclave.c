#include <cleave.h>

struct account { int id; long color(red) balance; };
static struct account color(blue) inside;
static int color(blue) secret;

int main(void) {
    struct account outside = {0};
    inside.balance = 1; // error
    if (secret) outside.balance = 2; // error
    return 0;
}
