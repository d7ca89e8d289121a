// Which host bytes are read is a secret.
#include <cleave.h>

static int color(blue) secret = 1;
static char color(blue) inside[4];
char request[64];

int main(void) {
    cleave_classify_bytes(inside, sizeof inside, request + (secret & 31), 4); // error
    return 0;
}
