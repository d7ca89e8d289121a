#include "lines.h"

#include <stdio.h>
#include <string.h>

static void print_hex(const unsigned char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    printf("%02x", bytes[i]);
  puts(size > 0 ? "" : "refused");
  fflush(stdout);
}

void sign_lines(unsigned char answer[VAULT_MAX_ANSWER], size_t public_key_size) {
  print_hex(answer, public_key_size);
  char line[VAULT_MAX_MESSAGE];
  while (fgets(line, sizeof line, stdin))
    print_hex(answer, vault_sign(line, strcspn(line, "\n"), answer));
}
