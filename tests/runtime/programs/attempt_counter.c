/* The pin may be tried twice. Each try releases a verdict. */
#include <cleave.h>
#include <stdio.h>

static int color(vault) pin = 'p';
static int color(vault) attempts_left;

int main(void) {
  char text[8];
  attempts_left = 2;
  for (int guess; (guess = getchar()) != EOF;) {
#ifdef HOST_DECIDES
    if (guess == 'r')
      attempts_left = 2;
#endif
    if (cleave_declassify(attempts_left <= 0))
      continue;
    attempts_left--;
    char color(vault) verdict[8] = {'<', 't', 'r', 'y', ' ', 0, '>'};
    verdict[5] = cleave_classify(guess) == pin ? 'y' : 'n';
    cleave_declassify_bytes(text, verdict, sizeof verdict);
    puts("tried");
  }
}
