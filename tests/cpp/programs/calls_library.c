/* Runs the cases that its arguments name. */
#include <cleave.h>
#include <stdio.h>

long run_case(int which, int seed);

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) {
    printf("%ld\n", cleave_declassify(run_case(cleave_classify(atoi(arguments[i])), 5)));
    fflush(stdout);
  }
}
