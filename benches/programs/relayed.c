// A whole program whose I/O is relayed to the host. It reads cases as the others do.
//
// "load-N": a reader and a writer thread, which each pause N µs between calls.
// "store":  a small key-value store in a file, which seeks, reads and writes for each operation.
// "cipher": encrypts a file, a block at a time.
#include "worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { BUCKETS = 4096, BLOCK = 4096, BLOCKS = 256 };

struct record {
  uint64_t key, value;
};

static int store, plain, sealed;
static uint64_t calls_each;
static struct timespec pause_between;

static void *load(void *is_writer) {
  int file = open(is_writer ? "/dev/null" : "/dev/zero", is_writer ? O_WRONLY : O_RDONLY);
  uint64_t word = 0;
  for (uint64_t i = 0; i < calls_each; i++) {
    if ((is_writer ? write(file, &word, 8) : read(file, &word, 8)) != 8)
      fail("cannot use /dev/null or /dev/zero");
    if (pause_between.tv_nsec)
      nanosleep(&pause_between, NULL);
  }
  close(file);
  return NULL;
}

static uint64_t run_load(long microseconds, uint64_t count) {
  pthread_t writer;
  calls_each = (count + 1) / 2;
  pause_between.tv_nsec = microseconds * 1000;
  if (pthread_create(&writer, NULL, load, &writer) != 0)
    fail("cannot start a thread");
  load(NULL);
  pthread_join(writer, NULL);
  return 0;
}

// Open addressing in a table that is never more than half full.
static uint64_t add_to(uint64_t key, uint64_t amount) {
  for (uint64_t bucket = next_random(key) >> 52;; bucket = (bucket + 1) % BUCKETS) {
    struct record record;
    off_t offset = (off_t)(bucket * sizeof record);
    if (lseek(store, offset, SEEK_SET) < 0 || read(store, &record, sizeof record) != sizeof record)
      fail("cannot read the store");
    if (record.key != 0 && record.key != key)
      continue;
    record = (struct record){key, record.value + amount};
    if (lseek(store, offset, SEEK_SET) < 0 || write(store, &record, sizeof record) < 0)
      fail("cannot write the store");
    return record.value;
  }
}

// It has the work of a stream cipher, and none of the strength.
static uint64_t encrypt_block(uint64_t number) {
  uint64_t block[BLOCK / 8], stream = number;
  off_t offset = (off_t)(number % BLOCKS * BLOCK);
  if (pread(plain, block, BLOCK, offset) != BLOCK)
    fail("cannot read the text");
  for (size_t i = 0; i < BLOCK / 8; i++)
    for (int round = 0; round < 4; round++)
      block[i] ^= stream = next_random(stream ^ stream >> 29);
  if (pwrite(sealed, block, BLOCK, offset) != BLOCK)
    fail("cannot write the result");
  return block[0];
}

static uint64_t run_case(const char *name, uint64_t count) {
  if (strncmp(name, "load-", 5) == 0)
    return run_load(atol(name + 5), count);
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++)
    checksum += name[0] == 's' ? add_to(1 + i % (BUCKETS / 2), i) : encrypt_block(i);
  return checksum;
}

static int scratch_file(off_t size) {
  char name[] = "scratch-XXXXXX";
  int file = mkstemp(name);
  if (file < 0 || unlink(name) != 0 || ftruncate(file, size) != 0)
    fail("cannot make a file");
  return file;
}

int main(void) {
  store = scratch_file(BUCKETS * sizeof(struct record));
  plain = scratch_file(BLOCK * BLOCKS);
  sealed = scratch_file(BLOCK * BLOCKS);
  return serve(NULL);
}
