/* `model SEED STEPS` makes random calls on the files in the current folder, and prints each result.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FILES = 6, LONGEST = 600000 };

static uint64_t state;
static int files[FILES];
static unsigned char bytes[LONGEST];

static uint64_t below(uint64_t limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 20) % limit;
}

static uint64_t hash(const void *start, size_t size) {
  uint64_t sum = size;
  for (size_t at = 0; at < size; at++)
    sum = sum * 1099511628211u ^ ((const unsigned char *)start)[at];
  return sum;
}

static const char *any_path(char path[static 64]) {
  static const char *const folders[] = {"", "", "./", "a/", "a//", "b/", "a/b/"};
  const char *folder = folders[below(7)];
  sprintf(path, "%s%c", folder, "abcde"[below(5)]);
  return path;
}

/* Most are near the edges of pages, or of the levels above them. */
static off_t any_offset(void) {
  static const off_t edges[] = {0, 0, 4096, 8192, 1 << 18, 1 << 18, 1 << 24, 1 << 30};
  const off_t edge = edges[below(8)];
  return below(2) ? edge : edge / 2 + (off_t)below(9000);
}

static size_t any_size(void) {
  const size_t sizes[] = {0, 4096, 8192, below(100), below(100), below(9000), below(LONGEST)};
  return sizes[below(7)];
}

static size_t fill(void) {
  const size_t size = any_size();
  for (size_t at = 0, seed = below(256); at < size; at++)
    bytes[at] = (unsigned char)(seed + at + at / 4093);
  return size;
}

static int64_t digest(ssize_t size) {
  return size < 0 ? -1 : (int64_t)(hash(bytes, (size_t)size) >> 1);
}

static int64_t described(int failed, const struct stat *status) {
  return failed ? -1 : S_ISDIR(status->st_mode) ? 1 : 4 * status->st_size + 2 * !status->st_nlink;
}

static int64_t list(const char *path) {
  DIR *folder = opendir(path);
  uint64_t sum = 0;
  for (struct dirent *entry; folder && (entry = readdir(folder));)
    sum += hash(entry->d_name, strlen(entry->d_name)) + entry->d_type;
  return folder && !closedir(folder) ? (int64_t)(sum >> 1) : -1;
}

/* Enough names to fill several pages of a folder. */
static int64_t crowd(void) {
  char path[300];
  int64_t done = mkdir("crowd", 0700);
  for (int round = 0; round < 100; round++) {
    const int number = (int)below(3000);
    sprintf(path, "crowd/%0*d", number % 255 + 1, number);
    done += below(3) ? !close(open(path, O_CREAT | O_EXCL, 0600)) : !unlink(path);
  }
  return list("crowd") / 2 + done;
}

static int64_t use_stream(const char *path) {
  static const char *const modes[] = {"r", "w+", "a+", "r+"};
  FILE *stream = fopen(path, modes[below(4)]);
  if (!stream)
    return -1;
  fprintf(stream, "%d lines\n", (int)below(1000));
  rewind(stream);
  const size_t size = fread(bytes, 1, 5000, stream);
  return fclose(stream) ? -1 : digest((ssize_t)size);
}

static int64_t reopen(int *file, const char *path) {
  static const int all[] = {O_RDONLY,         O_WRONLY | O_APPEND,        O_RDWR,
                            O_RDWR | O_CREAT, O_RDWR | O_CREAT,           O_RDWR | O_CREAT | O_EXCL,
                            O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_TRUNC, O_RDWR | O_DIRECTORY};
  struct stat status;
  close(*file);
  *file = open(path, all[below(9)], 0600);
  /* Offsets in a folder differ from one file system to the next. */
  if (*file >= 0 && !fstat(*file, &status) && S_ISDIR(status.st_mode)) {
    *file = close(*file) - 1;
    return 1;
  }
  return *file < 0 ? -1 : 0;
}

static int64_t lock_range(int file) {
  static const short kinds[] = {F_RDLCK, F_WRLCK, F_UNLCK};
  struct flock range = {.l_type = kinds[below(3)]};
  range.l_start = (off_t)below(20);
  range.l_len = (off_t)below(10);
  return fcntl(file, below(3) ? F_OFD_SETLK : F_SETLK, &range);
}

static int64_t map_start(int file) {
  struct stat status;
  if (fstat(file, &status) || !status.st_size || (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY)
    return 0;
  void *start = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
  memcpy(bytes, start, 4096);
  return munmap(start, 4096) ? -1 : digest(4096);
}

static int64_t step(int kind) {
  char path[64], other[64];
  int *file = &files[below(FILES)];
  const int another = files[below(FILES)];
  const off_t offset = any_offset();
  const size_t size = fill();
  struct iovec halves[] = {{bytes, size / 3}, {bytes + size / 3, size - size / 3}};
  struct stat status;
  any_path(path);
  any_path(other);
  switch (kind) {
  case 0 ... 3:
    return reopen(file, path);
  case 4 ... 6:
    return pwrite(*file, bytes, size, offset);
  case 7 ... 9:
    return digest(pread(*file, bytes, size, offset));
  case 10:
    return writev(*file, halves, 2);
  case 11:
    return digest(readv(*file, halves, 2));
  case 12:
    return lseek(*file, offset - 5000, (int)below(3));
  case 13:
    return ftruncate(*file, offset);
  case 14:
    return truncate(path, offset);
  case 15:
    return described(fstat(*file, &status), &status);
  case 16:
    return described(stat(path, &status), &status);
  case 17:
    return rename(path, other);
  case 18:
    return unlink(path);
  case 19:
    return mkdir(below(2) ? path : "a", 0700);
  case 20:
    return rmdir(path);
  case 21:
    return list(below(2) ? path : ".");
  case 22:
    return use_stream(path);
  case 23:
    return *file == another ? 0 : (close(*file), *file = dup(another)) < 0 ? -1 : 0;
  case 24:
    return flock(*file, (int)(below(2) ? LOCK_SH : below(2) ? LOCK_EX : LOCK_UN) | LOCK_NB);
  case 25:
    return lock_range(*file);
  case 26:
    return map_start(*file);
  case 27:
    return below(8) ? access(path, F_OK) : fsync(*file);
  default:
    return below(8) ? 0 : crowd();
  }
}

int main(int count, char **words) {
  state = strtoull(words[1], NULL, 10);
  memset(files, -1, sizeof files);
  for (int left = atoi(words[2]); left > 0; left--) {
    const int kind = (int)below(29);
    const int64_t result = step(kind);
    printf("%d %lld %d\n", kind, (long long)result, result == -1 ? errno : 0);
  }
  return 0;
}
