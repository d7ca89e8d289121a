// Functions with hidden state are fine on host data in a program with secrets.
#include <cleave.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int color(blue) sum;

int main(void) {
    char list[] = "3,14,15";
    for (char *item = strtok(list, ","); item; item = strtok(NULL, ",")) sum += cleave_classify(atoi(item));
    printf("%d\n", cleave_declassify(sum));
    return 0;
}
