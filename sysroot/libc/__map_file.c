/* Reads a time zone or a catalog into memory, since an enclave cannot map files. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "syscall.h"

const unsigned char *__map_file(const char *path, size_t *size) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return NULL;
  struct stat status;
  void *bytes = MAP_FAILED;
  if (fstat(file, &status) == 0) {
    *size = (size_t)status.st_size;
    bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (bytes != MAP_FAILED && read(file, bytes, *size) != status.st_size) {
    munmap(bytes, *size);
    bytes = MAP_FAILED;
  }
  close(file);
  return bytes == MAP_FAILED ? NULL : bytes;
}
