// "create" replaces one of 1,000 small files by way of a draft. "append" adds a line to a log.
// Neither syncs.
#include "worker.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t run_case(const char *name, uint64_t count) {
  static const char line[100];
  char path[32];
  const int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
  for (uint64_t i = 0; i < count; i++) {
    const int file = name[0] == 'a' ? log : open("draft", O_WRONLY | O_CREAT, 0600);
    if (write(file, line, sizeof line) != sizeof line)
      fail("cannot write");
    if (file != log &&
        (close(file) || sprintf(path, "%d", (int)(i % 1000)) < 0 || rename("draft", path)))
      fail("cannot replace a file");
  }
  return (uint64_t)close(log);
}

int main(void) { return serve(NULL); }
