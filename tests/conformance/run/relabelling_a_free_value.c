// Classifying or declassifying a free value changes nothing, and each evaluates its operand once.
#include <cleave.h>
#include <stdio.h>

static int color(blue) secret = 2;

int main(void) {
    int count = 0;
    int five = cleave_classify(cleave_declassify(++count + 4));
    secret += cleave_classify(five);
    int shown = cleave_classify(cleave_declassify(cleave_declassify(secret++)));
    printf("%d %d %d %d\n", count, five, shown, cleave_declassify(secret));
    return 0;
}
