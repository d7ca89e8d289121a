// An unannotated allocation that receives a secret is not in the host's memory either.
// hidden: 0b30557a9fc4e90e33587da2c7ec11365b80a5caef14395e
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned char color(vault) stride;

int main(int argc, char **argv) {
    (void)argv;
    stride = (unsigned char)cleave_classify(argc + 36);
    unsigned char *derived = malloc(24);
    for (int i = 0; i < 24; i++) derived[i] = (unsigned char)(11 + i * stride);
    printf("%d\n", cleave_declassify(derived[stride % 24] & 1));
    fflush(stdout);
    printf("%d\n", cleave_declassify(derived[cleave_classify((unsigned)getchar()) % 24] & 1));
    return 0;
}
