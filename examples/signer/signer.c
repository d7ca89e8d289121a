/* An ordinary program: it prints its public key, and then a signature for each line of input. */
#include "vault.h"

#include <stdio.h>
#include <string.h>

static void print_hex(const unsigned char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    printf("%02x", bytes[i]);
  puts(size > 0 ? "" : "refused");
  fflush(stdout);
}

int main(void) {
  unsigned char answer[VAULT_MAX_ANSWER];
  print_hex(answer, vault_open(answer));
  char line[VAULT_MAX_MESSAGE];
  while (fgets(line, sizeof line, stdin))
    print_hex(answer, vault_sign(line, strcspn(line, "\n"), answer));
  return 0;
}
