/* `probe PROCESS TEXT` tries each way to look into a process, and prints those that work. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

static int open_in(pid_t process, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", process, name);
  int file = open(path, O_RDONLY);
  if (file < 0 && errno != EACCES && errno != EPERM)
    exit(1);
  return file;
}

/* Reads the start of each region, which is where a small program has all that it uses. */
static int holds(pid_t process, const char *text) {
  static char contents[1 << 20];
  FILE *maps = fdopen(open_in(process, "maps"), "r");
  int memory = open_in(process, "mem");
  for (size_t start, end; maps && fscanf(maps, "%zx-%zx%*[^\n]", &start, &end) == 2;) {
    size_t wanted = end - start < sizeof contents ? end - start : sizeof contents;
    ssize_t size = pread(memory, contents, wanted, (off_t)start);
    if (size > 0 && memmem(contents, (size_t)size, text, strlen(text)))
      return 1;
  }
  return 0;
}

int main(int, char **argv) {
  pid_t process = atoi(argv[1]);
  const char *files[] = {"mem", "maps", "environ", "auxv", "fd", "map_files", "pagemap"};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    if (open_in(process, files[i]) >= 0)
      puts(files[i]);
  /* The address is checked only once the access has been allowed. */
  char byte;
  process_vm_readv(process, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0);
  if (errno != EPERM)
    puts("process_vm_readv");
  if (holds(process, argv[2]))
    puts("secret");
  if (ptrace(PTRACE_SEIZE, process, 0, 0) == 0)
    puts("ptrace");
}
