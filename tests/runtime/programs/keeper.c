/* Makes a secret that is nowhere in the program file, and waits. */
#include <cleave.h>
#include <stdio.h>
#include <sys/prctl.h>

static char color(vault) secret[27];

int main(int argc, char **) {
  /* Yama must not be what keeps the probe out of this process. */
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  for (int i = 0; i < 26; i++)
    secret[i] = (char)('a' + (i * 7 + cleave_classify(argc)) % 26);
  printf("%zu\n", cleave_declassify(strlen(secret)));
  fflush(stdout);
  getchar();
  return cleave_declassify(secret[0]);
}
