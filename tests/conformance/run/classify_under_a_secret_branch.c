// A host value computed before a secret branch may be classified under it.
// args: 30
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>

static int color(blue) balance = 100;

int main(int argc, char **argv) {
    int amount = atoi(argv[argc - 1]);
    for (int i = 0; i < 5; i++)
        if (balance >= 25) balance -= cleave_classify(amount);
    printf("%d\n", cleave_declassify(balance));
    return 0;
}
