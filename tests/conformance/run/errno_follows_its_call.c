// errno is secret after a call on a secret, and the host's again after a host call.
// args: 99999999999999999999999
#include <cleave.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char color(blue) digits[32];

int main(int argc, char **argv) {
    cleave_classify_bytes(digits, sizeof digits - 1, argv[argc - 1], strlen(argv[argc - 1]));
    errno = 0;
    long value = strtol(digits, NULL, 10);
    int overflowed = errno == ERANGE;
    printf("%d %d\n", cleave_declassify(overflowed), cleave_declassify(value == LONG_MAX));
    if (write(-1, "", 1) < 0) printf("%d\n", errno == EBADF);
    return 0;
}
