/* The signer, with a key that lasts: `keeper import`, `keeper sign` or `keeper rotate`. */
#include "lines.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

/* Prints its address, and waits for `cleave provision`. */
static int await_owner(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
      getsockname(listener, (struct sockaddr *)&address, &size))
    return -1;
  printf("127.0.0.1:%d\n", ntohs(address.sin_port));
  fflush(stdout);
  return accept(listener, NULL, NULL);
}

int main(int count, char **words) {
  unsigned char answer[VAULT_MAX_ANSWER];
  const char *verb = count > 1 ? words[1] : "sign";
  const size_t size = !strcmp(verb, "import")   ? vault_import(await_owner(), answer)
                      : !strcmp(verb, "rotate") ? vault_rotate(answer)
                                                : vault_load(answer);
  if (size > 0)
    sign_lines(answer, size);
  return size == 0;
}
