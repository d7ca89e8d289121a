// hidden: 0b1e3144576a7d90a3b6c9dbee011427
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

struct session { int socket; unsigned char color(tls) key[16]; };

int main(int argc, char **argv) {
    (void)argv;
    struct session *session = malloc(sizeof *session), *copy = malloc(sizeof *copy);
    for (int i = 0; i < 16; i++) session->key[i] = cleave_classify(argc) * 11 + i * 189 / 10 + (i > 0);
    *copy = *session;
    printf("%d\n", cleave_declassify(copy->key[3]));
    fflush(stdout);
    getchar();
    return cleave_declassify(copy->key[0] + session->key[1]);
}
