// A whole colored struct is copied to the host.
#include <cleave.h>

struct key { long words[8]; };
static struct key color(blue) key;
struct key backup;

int main(void) {
    backup = key; // error
    return 0;
}
