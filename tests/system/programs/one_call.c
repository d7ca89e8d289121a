// Makes the call that its first argument names, on the path in its second, and prints the result.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static long wait_for_event(void) {
  int watcher = epoll_create1(0), ends[2];
  struct epoll_event event = {EPOLLOUT, {.u64 = 77}};
  if (pipe(ends) || epoll_ctl(watcher, EPOLL_CTL_ADD, ends[1], &event))
    abort();
  return epoll_wait(watcher, &event, 1, 0) == 1 ? (long)event.data.u64 : -1;
}

static long call(const char *name, const char *path) {
  char buffer[8];
  struct stat status;
  struct sockaddr_un address = {AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
#define CASE(text, expression)                                                                     \
  if (strcmp(name, text) == 0)                                                                     \
  return expression
  CASE("read", open(path, O_RDONLY) < 0 ? -1 : 0);
  CASE("write", open(path, O_WRONLY) < 0 ? -1 : 0);
  CASE("truncate", open(path, O_RDONLY | O_TRUNC) < 0 ? -1 : 0);
  CASE("stat", stat(path, &status));
  CASE("unlink", unlink(path));
  CASE("move-to", rename("out/file", path));
  CASE("bind", bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof address));
  CASE("read-from-in", openat(open("in", O_RDONLY), path, O_RDONLY) < 0 ? -1 : 0);
  CASE("write-from-in", openat(open("in", O_RDONLY), path, O_WRONLY) < 0 ? -1 : 0);
  CASE("read-after-chdir", chdir("in") || open(path, O_RDONLY) < 0 ? -1 : 0);
  CASE("getenv", getenv(path) ? (long)strlen(getenv(path)) : 0);
  CASE("pread", pread(open(path, O_RDONLY), buffer, sizeof buffer, 0));
  CASE("dup-twice", dup(0) + dup(0) > 0);
  CASE("list", readdir(opendir(path)) != NULL);
  CASE("epoll", wait_for_event());
  abort();
}

int main(int count, char **arguments) {
  long result = call(arguments[1], count > 2 ? arguments[2] : "");
  printf("%ld %d\n", result, result < 0 ? errno : 0);
  return 0;
}
