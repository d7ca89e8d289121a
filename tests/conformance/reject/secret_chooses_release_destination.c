// Where released bytes land in the host is a secret.
#include <cleave.h>

static int color(blue) secret = 1;
static char color(blue) reply[4];
char out[64];

int main(void) {
    cleave_declassify_bytes(out + (secret & 31), reply, sizeof reply); // error
    return 0;
}
