// One classified value is used by three enclaves and the host.
// stdin: 4 8 15 16 23 42
#include <cleave.h>
#include <stdio.h>

static long color(sums) sum;
static long color(peaks) peak;
static long color(counts) histogram[4];

int main(void) {
    long reading;
    while (scanf("%ld", &reading) == 1) {
        long value = cleave_classify(reading);
        if (value < 0) continue;
        sum += value;
        if (value > peak) peak = value;
        histogram[value % 4]++;
        printf("%ld ", value);
    }
    peak += cleave_declassify(sum) / cleave_declassify(histogram[0]);
    printf("%ld\n", cleave_declassify(peak));
    return 0;
}
