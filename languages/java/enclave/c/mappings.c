/* FileChannel.map, which an enclave cannot have the kernel do. A mapping is a copy of part of a
 * file, and is kept in step with what this enclave reads and writes by other means. Its changes
 * reach the file before those reads, and at `force`, `close`, unmapping and exit. */
#define _GNU_SOURCE
#include "mappings.h"

#include "guest.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

struct mapping {
  struct mapping *next;
  dev_t device;
  ino_t inode;
  off_t start, end;
  char *bytes;
  /* If it can be written: what the file holds, which tells the changes. */
  char *saved;
  /* Its own, which also keeps another file from getting the inode. */
  int descriptor;
  bool is_private;
  size_t users;
};

struct range {
  off_t start, end;
};

static const struct range ALL = {0, INT64_MAX};

static struct mapping *_Atomic mappings;
static _Atomic size_t writable;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static off_t least(off_t a, off_t b) { return a < b ? a : b; }

static struct range within(const struct mapping *it, struct range range) {
  return (struct range){range.start > it->start ? range.start : it->start,
                        least(range.end, it->end)};
}

static bool is_of(const struct mapping *it, const struct stat *file) {
  return !it->is_private && it->device == file->st_dev && it->inode == file->st_ino;
}

/* Takes over only what has changed in the file, since another thread may be writing the rest. */
static void merge(struct mapping *it, size_t at, const char *fresh, size_t size) {
  if (memcmp(it->saved + at, fresh, size) != 0)
    for (size_t i = 0; i < size; i++)
      if (it->saved[at + i] != fresh[i])
        it->bytes[at + i] = it->saved[at + i] = fresh[i];
}

static bool load(struct mapping *it, int descriptor, struct range range) {
  char fresh[16 * PAGE];
  for (ssize_t size = 1; range.start < range.end && size > 0; range.start += size) {
    size_t at = (size_t)(range.start - it->start);
    /* In parts, since the host holds each in a buffer of its own. */
    size_t part = (size_t)least(range.end - range.start, sizeof fresh);
    if ((size = __real_pread(descriptor, it->saved ? fresh : it->bytes + at, part, range.start)) <
        0)
      return false;
    if (it->saved)
      merge(it, at, fresh, (size_t)size);
  }
  return true;
}

static bool save(struct mapping *it, struct range range) {
  range = within(it, range);
  while (it->saved && range.start < range.end) {
    size_t at = (size_t)(range.start - it->start), left = (size_t)(range.end - range.start);
    size_t changed = 0, page;
    while ((page = (size_t)least((off_t)(left - changed), PAGE)) > 0 && changed < 1 << 20 &&
           memcmp(it->bytes + at + changed, it->saved + at + changed, page) != 0)
      changed += page;
    /* From the copy, since another thread may change the mapping meanwhile. */
    memcpy(it->saved + at, it->bytes + at, changed);
    for (size_t done = 0; done < changed;) {
      ssize_t size = __real_pwrite(it->descriptor, it->saved + at + done, changed - done,
                                   range.start + (off_t)done);
      if (size <= 0) {
        /* So that it still counts as changed. */
        for (; done < changed; done++)
          it->saved[at + done] = (char)~it->bytes[at + done];
        return false;
      }
      done += (size_t)size;
    }
    range.start += (off_t)(changed ? changed : page);
  }
  return true;
}

/* The bytes that a call at `offset` touches. -1 stands for the descriptor's own. */
static struct range touched(int descriptor, off_t offset, size_t size) {
  off_t start = offset < 0 ? lseek(descriptor, 0, SEEK_CUR) : offset;
  return (struct range){start, start + least((off_t)(size & INT64_MAX), INT64_MAX - start)};
}

bool cleave_java_settle(int descriptor, off_t offset, size_t size) {
  struct stat file;
  bool is_done = true;
  if (!writable || fstat(descriptor, &file) != 0)
    return true;
  pthread_mutex_lock(&lock);
  for (struct mapping *it = mappings; it && is_done; it = it->next)
    if (it->saved && is_of(it, &file))
      is_done = save(it, touched(descriptor, offset, size));
  pthread_mutex_unlock(&lock);
  return is_done;
}

ssize_t cleave_java_follow(int descriptor, off_t offset, const struct iovec *parts,
                           ssize_t written) {
  struct stat file;
  if (!mappings || written <= 0 || fstat(descriptor, &file) != 0)
    return written;
  pthread_mutex_lock(&lock);
  for (struct mapping *it = mappings; it; it = it->next) {
    if (!is_of(it, &file))
      continue;
    off_t next = offset < 0 ? lseek(descriptor, 0, SEEK_CUR) - written : offset;
    off_t end = next + written;
    for (const struct iovec *part = parts; next < end; next += (off_t)part++->iov_len) {
      struct range both = within(it, (struct range){next, least(end, next + (off_t)part->iov_len)});
      if (both.start >= both.end)
        continue;
      const char *from = (const char *)part->iov_base + (both.start - next);
      memmove(it->bytes + (both.start - it->start), from, (size_t)(both.end - both.start));
      if (it->saved)
        memcpy(it->saved + (both.start - it->start), it->bytes + (both.start - it->start),
               (size_t)(both.end - both.start));
    }
  }
  pthread_mutex_unlock(&lock);
  return written;
}

static bool make_writable(struct mapping *it) {
  size_t size = (size_t)(it->end - it->start);
  char *saved = malloc(size);
  if (!saved)
    return false;
  it->saved = memcpy(saved, it->bytes, size);
  writable++;
  return true;
}

static void release(struct mapping *it) {
  if (--it->users > 0)
    return;
  struct mapping *before = mappings;
  if (before == it)
    mappings = it->next;
  else {
    while (before->next != it)
      before = before->next;
    before->next = it->next;
  }
  if (it->descriptor >= 0)
    __real_close(it->descriptor);
  writable -= it->saved != NULL;
  free(it->saved);
  free(it->bytes);
  free(it);
}

/* Mappings of the same bytes share memory. If they overlap only in part, neither can be written. */
static struct mapping *find_or_add(struct mapping wanted, const struct stat *file, bool writes) {
  struct mapping *around = NULL;
  size_t overlapping = 0;
  bool is_written = writes;
  for (struct mapping *it = wanted.is_private ? NULL : mappings; it; it = it->next)
    if (is_of(it, file) && it->start < wanted.end && wanted.start < it->end) {
      overlapping++;
      is_written |= it->saved != NULL;
      around = it->start <= wanted.start && wanted.end <= it->end ? it : around;
    }
  /* The JDK then collects garbage, which may be what holds the other, and tries again. */
  errno = ENOMEM;
  if (is_written && overlapping > (around != NULL))
    return NULL;
  if (around)
    return around;
  struct mapping *added = malloc(sizeof *added);
  /* Pages are whole, as the JDK expects of an address that it rounds. */
  wanted.bytes = aligned_alloc(PAGE, ((size_t)(wanted.end - wanted.start) + PAGE - 1) & -PAGE);
  if (!added || !wanted.bytes) {
    free(added);
    free(wanted.bytes);
    return NULL;
  }
  *added = wanted;
  added->next = mappings;
  return mappings = added;
}

/* Two mappings may each overlap one that can be written, and must then not differ from it. */
static bool overlaps_another(const struct mapping *mine, const struct stat *file) {
  for (struct mapping *it = mappings; it; it = it->next)
    if (it != mine && is_of(it, file) && it->start < mine->end && mine->start < it->end)
      return errno = ENOMEM;
  return false;
}

static bool hold(struct mapping *it, int descriptor) {
  int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (own >= 0 && it->descriptor >= 0)
    __real_close(it->descriptor);
  it->descriptor = own < 0 ? it->descriptor : own;
  return own >= 0;
}

static bool prepare(struct mapping *it, int descriptor, const struct stat *file, struct range range,
                    bool writes) {
  if (!load(it, descriptor, range))
    return false;
  if (writes && !it->saved)
    return !overlaps_another(it, file) && hold(it, descriptor) && make_writable(it);
  return it->is_private || it->descriptor >= 0 || hold(it, descriptor);
}

void *__wrap_mmap(void *place, size_t size, int protection, int flags, int descriptor,
                  off_t offset) {
  struct stat file;
  if (!cleave_java_settle(descriptor, offset, size) || fstat(descriptor, &file) != 0)
    return MAP_FAILED;
  struct mapping wanted = {.device = file.st_dev,
                           .inode = file.st_ino,
                           .start = offset,
                           .end = offset + (off_t)size,
                           .descriptor = -1,
                           .is_private = flags & MAP_PRIVATE};
  bool writes = (protection & PROT_WRITE) && !wanted.is_private;
  char *address = MAP_FAILED;
  pthread_mutex_lock(&lock);
  struct mapping *it = find_or_add(wanted, &file, writes);
  if (it) {
    it->users++;
    if (prepare(it, descriptor, &file, (struct range){wanted.start, wanted.end}, writes))
      address = it->bytes + (offset - it->start);
    else
      release(it);
  }
  pthread_mutex_unlock(&lock);
  return address;
}

static struct mapping *holding(const char *address) {
  struct mapping *it = mappings;
  while (it && !(it->bytes <= address && address < it->bytes + (it->end - it->start)))
    it = it->next;
  return it;
}

int __wrap_msync(void *address, size_t size, int flags) {
  pthread_mutex_lock(&lock);
  struct mapping *it = holding(address);
  bool is_done = !it || !it->saved || (save(it, ALL) && __real_fsync(it->descriptor) == 0);
  pthread_mutex_unlock(&lock);
  return is_done ? 0 : -1;
}

/* Nobody is left to be told that changes are lost, so the enclave stops. */
static void save_or_stop(struct mapping *it) {
  if (!save(it, ALL))
    abort();
}

int __wrap_munmap(void *address, size_t size) {
  pthread_mutex_lock(&lock);
  struct mapping *it = holding(address);
  if (it) {
    save_or_stop(it);
    release(it);
  }
  pthread_mutex_unlock(&lock);
  return 0;
}

void cleave_flush_guest(void) {
  pthread_mutex_lock(&lock);
  for (struct mapping *it = mappings; it; it = it->next)
    save_or_stop(it);
  pthread_mutex_unlock(&lock);
}
