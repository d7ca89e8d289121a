// A string literal in colored memory is in the image for anyone to read.
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static char color(vault) password[16] = "hunter2"; // warning
static char color(vault) scratch[16]; // no warning
static char greeting[16] = "hello"; // no warning

int main(void) {
    strcpy(scratch, password);
    printf("%s %zu\n", greeting, cleave_declassify(strlen(scratch)));
    return 0;
}
