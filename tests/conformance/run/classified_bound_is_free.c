// A length that is classified and then checked may bound a loop, size an allocation and a release.
// args: 5 900 0
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static char color(blue) letters[8] = {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'};

int main(int argc, char **argv) {
    for (int argument = 1; argument < argc; argument++) {
        size_t count = cleave_classify((size_t)atoi(argv[argument]));
        if (count > sizeof letters) {
            puts("too many");
            continue;
        }
        char *reversed = malloc(count + 1), shown[9] = "";
        for (size_t i = 0; i < count; i++) reversed[i] = letters[count - 1 - i];
        cleave_declassify_bytes(shown, reversed, count);
        free(reversed);
        printf("[%s]\n", shown);
    }
    return 0;
}
