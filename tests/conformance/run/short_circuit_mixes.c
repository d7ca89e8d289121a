// Host, free and secret tests share a condition, so long as no host test follows a secret one.
// args: a b
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 6, color(blue) total;

int main(int argc, char **argv) {
    for (int i = 0; i < 8; i++) {
        if (argc > i && secret > i) total += 1;
        if (argc > i || secret > i) total += 10;
        if (i % 2 && argc < i && (secret == i + 1 || i == 7)) total += 100;
        if (secret > i && i > 2) total += 1000;
        if (cleave_declassify(secret > i) && argv[1][0] == 'a') putchar('+');
        if (argc == i || cleave_declassify(secret == i)) putchar('=');
    }
    printf("%d\n", cleave_declassify(total));
    return 0;
}
