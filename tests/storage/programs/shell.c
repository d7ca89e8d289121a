/* Does what its arguments say, and prints a line for each: the result, or "error" and errno. */
#include <cleave/seal.h>
#include <cleave/store.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef CONSTANT
#define CONSTANT 1
#endif

static char text[8192];
static struct cleave_store *store;

static int put(const char *path, const char *contents, int is_synced) {
  const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  return file < 0 || write(file, contents, strlen(contents)) < 0 || (is_synced && fsync(file)) ||
         close(file);
}

static int get(const char *path) {
  FILE *file = fopen(path, "r");
  return !file || (!fgets(text, sizeof text, file) && ferror(file)) || fclose(file);
}

#ifdef BLOBS
static struct cleave_application_key keys[4];
static size_t key_count;
static unsigned char blob[1024];

static size_t load(const char *path, void *to, size_t room) {
  return fread(to, 1, room, fopen(path, "r"));
}

static int save(const char *path, ssize_t size) {
  FILE *file = size < 0 ? NULL : fopen(path, "w");
  return !file || !fwrite(blob, (size_t)size, 1, file) || fclose(file);
}
#endif

/* Each word is a verb and its operands, with colons between them. */
static int obey(char *word) {
  const char *verb = strsep(&word, ":"), *first = strsep(&word, ":"), *second = word;
#define IS(name) !strcmp(verb, name)
  if (IS("put") || IS("put-unsynced"))
    return put(first, second, IS("put"));
  if (IS("leave-open"))
    return dprintf(open(first, O_WRONLY | O_CREAT, 0600), "%s", second) < 0;
  if (IS("get"))
    return get(first);
  if (IS("move"))
    return rename(first, second);
  if (IS("cd"))
    return chdir(first);
  if (IS("pwd"))
    return !getcwd(text, sizeof text);
  if (IS("wait"))
    return puts("waiting") < 0 || fflush(stdout) || getchar() == CONSTANT;
#ifdef BLOBS
  if (IS("key"))
    return !load(first, &keys[key_count++], sizeof *keys);
  if (IS("seal"))
    return save(first,
                cleave_seal(blob, sizeof blob, second, strlen(second), "x", keys, key_count));
  const size_t size = IS("unseal") || IS("reseal-blob") ? load(first, blob, sizeof blob) : 0;
  if (IS("unseal"))
    return cleave_unseal(text, 100, blob, size, second ? second : "x", keys, key_count) < 0;
  if (IS("reseal-blob"))
    return cleave_reseal(blob, size, "x", keys, key_count) || save(first, (ssize_t)size);
#endif
#ifndef FILES_ONLY
  if (cleave_store_open(&store))
    return -1;
  if (IS("reseal"))
    return cleave_store_reseal(store);
  if (IS("export"))
    return cleave_store_export(store);
  if (IS("destroy"))
    return cleave_store_destroy(store);
  if (IS("begin"))
    return cleave_store_begin(store);
  if (IS("commit"))
    return cleave_store_commit(store);
  if (IS("abort"))
    return cleave_store_abort(store);
  static char first_half[5000] = "", second_half[8];
  struct cleave_mirror *mirror;
  if (cleave_mirror_open(&mirror, "mirror") ||
      cleave_mirror_add(mirror, first_half, sizeof first_half) ||
      cleave_mirror_add(mirror, second_half, sizeof second_half))
    return -1;
  if (IS("save"))
    return !strcpy(first_half, first) || !strcpy(second_half, second) || cleave_mirror_save(mirror);
  if (IS("restore"))
    return cleave_mirror_restore(mirror) < 0 || !sprintf(text, "%s,%s", first_half, second_half);
#endif
  abort();
}

int main(int count, char **words) {
  for (int next = 1; next < count; next++) {
    memset(text, 0, sizeof text);
    if (obey(words[next]))
      printf("error %d\n", errno);
    else
      puts(*text ? text : "ok");
    fflush(stdout);
  }
  return 0;
}
