/* An ordinary program, which signs with a new key in each run. */
#include "lines.h"

int main(void) {
  unsigned char answer[VAULT_MAX_ANSWER];
  sign_lines(answer, vault_open(answer));
  return 0;
}
