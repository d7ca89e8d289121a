// Bytes that the host has wiped after sending or receiving them are gone from its memory.
// hidden: 294e7398bde2072c51769bc0e50a2f54
#include <cleave.h>
#include <stdio.h>
#include <string.h>

static unsigned char color(blue) kept[200];
static volatile unsigned char passing[200];

int main(void) {
    for (int i = 0; i < 200; i++) passing[i] = (unsigned char)(i * 37 + 11);
    cleave_classify_bytes(kept, sizeof kept, (void *)passing, sizeof passing);
    cleave_declassify_bytes((void *)passing, kept, sizeof kept);
    int last = passing[199];
    for (int i = 0; i < 200; i++) passing[i] = 0;
    printf("%d\n", last);
    fflush(stdout);
    getchar();
    return cleave_declassify(kept[0]) - 11;
}
