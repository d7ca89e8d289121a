// Reads and writes a file of BYTES, 4 KiB at a time. In an enclave the file is a sealed one.
// Each sample of writes ends with one `fsync`.
#include "worker.h"

#include <fcntl.h>
#include <unistd.h>

enum { BLOCK = 4096, BLOCKS = BYTES / BLOCK };

static int file;

static uint64_t run_case(const char *name, uint64_t count) {
  static _Alignas(64) uint64_t block[BLOCK / 8];
  static uint64_t random = 1;
  const int is_random = name[0] == 'r', is_write = strstr(name, "write") != NULL;
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    random = next_random(random);
    const off_t offset = (off_t)((is_random ? random >> 32 : i) % BLOCKS * BLOCK);
    block[300] = random;
    if ((is_write ? pwrite(file, block, BLOCK, offset) : pread(file, block, BLOCK, offset)) !=
        BLOCK)
      fail("cannot use the file");
    checksum += block[300];
  }
  if (is_write && fsync(file) != 0)
    fail("cannot sync the file");
  return checksum;
}

int main(void) {
  file = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);
  return serve(NULL);
}
