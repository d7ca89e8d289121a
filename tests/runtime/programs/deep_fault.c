/* The host's C library calls an entry, whose slice calls the enclave's. */
#include <cleave.h>
#include <stdio.h>

static char color(vault) word[8];
static const char color(vault) *volatile text;
static size_t color(vault) length;

__attribute__((noinline)) static void measure(void) { length = strlen(text) + 1; /* measure */ }

__attribute__((noinline)) static void churn(void) {
  for (long i = 0; i < 300000000; i++)
    length = length * length + 1;
}

static int compare(const void *, const void *) {
  measure(); /* compare */
  return cleave_declassify(length) == 0;
}

int main(int argc, char **argv) {
  int pair[2] = {0};
  for (int i = 0; i < 5; i++)
    word[i] = "still"[i];
  if (argc == 1 || argv[1][0] != 'c')
    text = word;
  qsort(pair, 2, sizeof *pair, compare); /* sort */
  if (argc > 1)
    churn();
  printf("%zu\n", cleave_declassify(length) - 1);
}
