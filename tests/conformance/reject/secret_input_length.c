// The length given to cleave_classify_bytes is never secret.
#include <cleave.h>

static size_t color(blue) wanted = 4;
static char color(blue) inside[8];
char request[8];

int main(void) {
    cleave_classify_bytes(inside, sizeof inside, request, wanted); // error
    return 0;
}
