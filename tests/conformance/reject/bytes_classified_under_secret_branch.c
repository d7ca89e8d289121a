// That the host is asked for bytes reveals the condition.
#include <cleave.h>

static int color(blue) secret = 1;
static char color(blue) inside[8];
char request[8];

int main(void) {
    if (secret)
        cleave_classify_bytes(inside, sizeof inside, request, sizeof request); // error
    return 0;
}
