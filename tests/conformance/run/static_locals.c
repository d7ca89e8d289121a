// A colored static local is one object, whichever specialisation of its function runs.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 40;

static int remember(int value) {
    static int color(blue) sum = 1;
    return sum += value;
}

static int ticket(void) {
    static int issued;
    return ++issued;
}

int main(void) {
    remember(1);
    remember(secret);
    if (secret > 0) remember(100);
    ticket();
    printf("%d\n", cleave_declassify(remember(cleave_classify(ticket()))));
    return 0;
}
