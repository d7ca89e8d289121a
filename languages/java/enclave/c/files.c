/* The JDK's calls on descriptors, each of which may be for a file that is mapped. */
#define _GNU_SOURCE
#include "mappings.h"

#include <errno.h>
#include <stdint.h>

static bool settle_all(int descriptor) { return cleave_java_settle(descriptor, 0, INT64_MAX); }

ssize_t __wrap_read(int descriptor, void *to, size_t size) {
  return cleave_java_settle(descriptor, -1, size) ? __real_read(descriptor, to, size) : -1;
}

ssize_t __wrap_pread(int descriptor, void *to, size_t size, off_t offset) {
  return cleave_java_settle(descriptor, offset, size) ? __real_pread(descriptor, to, size, offset)
                                                      : -1;
}

ssize_t __wrap_readv(int descriptor, const struct iovec *parts, int count) {
  return settle_all(descriptor) ? __real_readv(descriptor, parts, count) : -1;
}

ssize_t __wrap_write(int descriptor, const void *from, size_t size) {
  struct iovec part = {(void *)from, size};
  return cleave_java_follow(descriptor, -1, &part, __real_write(descriptor, from, size));
}

ssize_t __wrap_pwrite(int descriptor, const void *from, size_t size, off_t offset) {
  struct iovec part = {(void *)from, size};
  return cleave_java_follow(descriptor, offset, &part,
                            __real_pwrite(descriptor, from, size, offset));
}

ssize_t __wrap_writev(int descriptor, const struct iovec *parts, int count) {
  return cleave_java_follow(descriptor, -1, parts, __real_writev(descriptor, parts, count));
}

/* The JDK then copies by reading and writing, which also works for sealed files. */
ssize_t __wrap_sendfile(int to, int from, off_t *offset, size_t size) {
  errno = EINVAL;
  return -1;
}

int __wrap_fsync(int descriptor) { return settle_all(descriptor) ? __real_fsync(descriptor) : -1; }

int __wrap_fdatasync(int descriptor) {
  return settle_all(descriptor) ? __real_fdatasync(descriptor) : -1;
}

int __wrap_close(int descriptor) {
  bool is_settled = settle_all(descriptor);
  int error = errno, result = __real_close(descriptor);
  errno = is_settled ? errno : error;
  return is_settled ? result : -1;
}
