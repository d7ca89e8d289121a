// A value from a loop with two exits is not chosen by a later branch on a secret.
#include <cleave.h>
#include <stdio.h>
static int color(blue) s = 1;
int main(void) {
  int v = 3;
  for (int i = 0; i < 4 && (v > 1 || i > 2); i++) v = v * 3;
  if (s > 1) goto done;
  if (s > 2) {
    if (s > 3 && v > 1) s = v;
  }
done:
  printf("%d\n", v);
}
