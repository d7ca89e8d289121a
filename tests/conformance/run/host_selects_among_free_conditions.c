// A verdict that passes through host branches still guards the release from inside.
// args: 1 4711 "" 4712
// not-entry: reveal
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int color(vault) pin = 4711, color(vault) key = 99;

static int authorised(const char *attempt) {
    if (!*attempt) return 0;
    if (strlen(attempt) != 4) return 0;
    return cleave_declassify(cleave_classify(atoi(attempt)) == pin);
}

static void reveal(void) {
    printf("%d\n", cleave_declassify(key)); // no warning
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (authorised(argv[i])) reveal();
        else puts("denied");
    }
    return 0;
}
