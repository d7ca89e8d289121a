// Uses files and folders under the current one, and prints all that it learns.
#define _GNU_SOURCE
#include "show.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGE = 9 << 20 };

static void transfers(int file) {
  char first[4] = "", second[8] = "";
  struct iovec out[] = {{"one ", 4}, {NULL, 0}, {"two three", 9}}, in[] = {{first, 3}, {second, 7}};
  SHOW(writev(file, out, 3));
  SHOW(preadv(file, in, 2, 1));
  printf("%s|%s\n", first, second);
  SHOW(lseek(file, -2, SEEK_END));
  SHOW(read(file, second, sizeof second));
  SHOW(read(-1, second, 1));

  unsigned char *large = malloc(LARGE), *again = calloc(1, LARGE);
  for (int i = 0; i < LARGE; i++)
    large[i] = (unsigned char)(i * 31 / 7);
  SHOW(pwrite(file, large + 1, LARGE - 1, 5));
  SHOW(pread(file, again + 3, LARGE - 3, 7));
  SHOW(memcmp(large + 3, again + 3, LARGE - 3));
  SHOW(ftruncate(file, 13));
  off_t from = 2;
  fflush(stdout);
  SHOW(sendfile(STDOUT_FILENO, file, &from, 3));
  SHOW(from);
}

static void descriptors(int file) {
  struct flock lock = {.l_type = F_WRLCK, .l_len = 4};
  SHOW(fcntl(file, F_SETLK, &lock));
  SHOW(fcntl(file, F_GETLK, &lock) + lock.l_type);
  SHOW(flock(file, LOCK_EX));
  SHOW(fcntl(file, F_GETFL) & O_ACCMODE);
  SHOW(fcntl(file, F_DUPFD, 40));
  SHOW(dup2(file, 41));
  SHOW(close(40) + close(41));
  SHOW(close(41));
  SHOW(isatty(file));
  int ends[2], unread = 0;
  SHOW(pipe(ends));
  SHOW(write(ends[1], "abc", 3));
  SHOW(ioctl(ends[0], FIONREAD, &unread) + unread);
}

static void names(void) {
  struct stat status;
  SHOW(mkdir("folder", 0700));
  SHOW(mkdir("folder", 0700));
  SHOW(rename("notes", "folder/../folder/notes"));
  SHOW(chmod("folder/notes", 0640));
  SHOW(utimensat(AT_FDCWD, "folder/notes", (struct timespec[]){{5, 0}, {77, 9}}, 0));
  SHOW(stat("folder/notes", &status));
  printf("%o %ld %ld\n", status.st_mode, status.st_size, status.st_mtime);
  SHOW(access("missing", F_OK));

  DIR *folder = opendir("folder");
  SHOW(close(openat(dirfd(folder), "more", O_CREAT | O_WRONLY, 0600)));
  size_t letters = 0;
  for (struct dirent *entry; (entry = readdir(folder));)
    letters += strlen(entry->d_name);
  SHOW(letters);
  SHOW(unlinkat(dirfd(folder), "more", 0));
  SHOW(rmdir("folder"));
  SHOW(chdir("folder"));
  puts(strrchr(realpath("notes", NULL), '/'));
  SHOW(unlink("notes") + chdir("..") + rmdir("folder"));
}

int main(void) {
  int file = open("notes", O_CREAT | O_RDWR, 0600);
  transfers(file);
  descriptors(file);
  names();
  printf("last, and only flushed at exit");
  return 7;
}
