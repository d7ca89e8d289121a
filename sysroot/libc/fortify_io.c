/* glibc's checked I/O. `room` is the size of the destination, and `level` is ignored. */
#define _GNU_SOURCE
#include "variadic.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t within(size_t size, size_t room) {
  if (size > room)
    abort();
  return size;
}

int __printf_chk(int level, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, vprintf(format, arguments));
}

int __fprintf_chk(FILE *to, int level, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, vfprintf(to, format, arguments));
}

int __dprintf_chk(int to, int level, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, vdprintf(to, format, arguments));
}

int __vprintf_chk(int level, const char *format, va_list arguments) {
  return vprintf(format, arguments);
}

int __vfprintf_chk(FILE *to, int level, const char *format, va_list arguments) {
  return vfprintf(to, format, arguments);
}

char *__fgets_chk(char *to, size_t room, int size, FILE *from) {
  return fgets(to, size > 0 ? (int)within((size_t)size, room) : size, from);
}

size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *from) {
  return fread(to, size, within(count, size ? room / size : count), from);
}

ssize_t __read_chk(int from, void *to, size_t size, size_t room) {
  return read(from, to, within(size, room));
}

ssize_t __pread_chk(int from, void *to, size_t size, off_t offset, size_t room) {
  return pread(from, to, within(size, room), offset);
}

ssize_t __recv_chk(int from, void *to, size_t size, size_t room, int flags) {
  return recv(from, to, within(size, room), flags);
}

ssize_t __readlink_chk(const char *path, char *to, size_t size, size_t room) {
  return readlink(path, to, within(size, room));
}

char *__getcwd_chk(char *to, size_t size, size_t room) { return getcwd(to, within(size, room)); }

char *__realpath_chk(const char *path, char *to, size_t room) {
  within(PATH_MAX, room);
  return realpath(path, to);
}

int __poll_chk(struct pollfd *all, nfds_t count, int timeout, size_t room) {
  return poll(all, within(count, room / sizeof *all), timeout);
}

long __fdelt_chk(long descriptor) {
  return (long)within((size_t)descriptor, FD_SETSIZE - 1) / (long)(CHAR_BIT * sizeof(long));
}

/* It is called where `open` has no mode, which creating a file needs. */
int __open_2(const char *path, int flags) {
  within(flags & O_CREAT, 0);
  return open(path, flags);
}

weak_alias(__fdelt_chk, __fdelt_warn);
weak_alias(__pread_chk, __pread64_chk);
weak_alias(__open_2, __open64_2);
