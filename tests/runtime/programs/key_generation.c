/* Each report says how often the key was generated, and whether it is still all zeros. */
#include <cleave.h>
#include <stdio.h>

static unsigned long color(vault) key[2];
static int color(vault) generations;

static void generate(void) {
  cleave_random(key, sizeof key);
  generations++;
}

int main(void) {
  char text[8];
#ifdef HOST_DECIDES
  if (getchar() != EOF)
#endif
    generate();
  while (getchar() != EOF) {
    char color(vault) report[8] = {'<', 'k', 'e', 'y', ' ', 0, 0, '>'};
    report[5] = (char)('0' + generations);
    report[6] = (key[0] | key[1]) ? '+' : '-';
    cleave_declassify_bytes(text, report, sizeof report);
    puts("reported");
  }
}
