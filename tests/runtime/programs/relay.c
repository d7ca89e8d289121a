/* For each line of input, blue passes a word to red over their link. Red adds it up, and releases
 * the sum. Both count the lines that start with a plus sign, so both are sent that direction. */
#include <cleave.h>
#include <stdint.h>
#include <stdio.h>

static uint64_t color(blue) spread = 0x0101010101010101, blue_marks;
static uint64_t color(red) sum, red_marks;

int main(void) {
  char sign;
  for (unsigned byte; scanf(" %c%x", &sign, &byte) == 2;) {
    if (sign == '+') {
      blue_marks++;
      red_marks++;
    }
    sum += cleave_declassify(spread * cleave_classify(byte));
    uint64_t released;
    cleave_declassify_bytes(&released, &sum, sizeof sum);
    printf("%lx\n", released);
  }
}
