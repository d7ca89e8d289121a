/* Reads lines "put NAME CONTENTS" and "get NAME", and keeps no copy of either. */
#include "protocol.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int keys, values;

static void obey(char *line) {
  const char *verb = strtok(line, " \n"), *name = strtok(NULL, " \n"), *text = strtok(NULL, "\n");
  struct cleave_message answer;
  if (name && text && strcmp(verb, "put") == 0) {
    cleave_send_bytes(keys, PUT, name, strlen(name));
    cleave_send_bytes(values, CONTENTS, text, strlen(text));
    cleave_recv(values, STORED, &answer, NULL, 0, CLEAVE_FOREVER);
    puts(answer.word ? "stored" : "full");
  } else if (name && strcmp(verb, "get") == 0) {
    cleave_send_bytes(keys, GET, name, strlen(name));
    cleave_recv(values, CONTENTS, &answer, line, MOST_BYTES, CLEAVE_FOREVER);
    printf("%.*s\n", (int)answer.size, line);
  } else {
    puts("say `put NAME CONTENTS` or `get NAME`");
  }
}

int main(void) {
  keys = cleave_load("keys");
  values = cleave_load("values");
  int workers[] = {cleave_add_worker(keys), cleave_add_worker(values)};
  if (workers[0] < 0 || workers[1] < 0) {
    perror("cannot start the workers");
    return 1;
  }
  setvbuf(stdin, NULL, _IONBF, 0);
  setvbuf(stdout, NULL, _IONBF, 0);
  for (char line[MOST_BYTES]; fgets(line, sizeof line, stdin); explicit_bzero(line, sizeof line))
    obey(line);
  return cleave_remove_worker(workers[0]) || cleave_remove_worker(workers[1]);
}
