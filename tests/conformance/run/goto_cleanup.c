// Error paths chosen by the host and by released values share one ladder of labels.
// args: 1 12 123 1234
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int color(blue) opened, color(blue) closed;

static int attempt(const char *text) {
    int status = -1;
    char color(blue) *copy = malloc(8);
    if (!copy) goto done;
    opened++;
    if (strlen(text) < 2) goto release;
    size_t size = cleave_classify_bytes(copy, 8, text, strlen(text));
    status = -2;
    if (cleave_declassify(copy[size - 1] == '3')) goto release;
    status = 0;
release:
    closed += 2;
    free(copy);
done:
    return status;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) printf("%d\n", attempt(argv[i]));
    printf("%d\n", cleave_declassify(opened * 100 + closed));
    return 0;
}
