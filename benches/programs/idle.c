// Makes one call, says so, and then makes another for each byte of its input.
#include <cleave.h>
#include <stdio.h>

static int color(vault) count;

int main(void) {
  do {
    printf("%d\n", cleave_declassify(count++));
    fflush(stdout);
  } while (getchar() != EOF);
  return 0;
}
