/* Compares the enclave's string functions and qsort, linked under the prefix enclave_, with
 * glibc's. Buffers touch unreadable pages, so that a stray access is fatal. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, AREA = 3 * PAGE, ROUNDS = 60000 };

#define TWIN(name) extern __typeof__(name) enclave_##name
TWIN(memchr);
TWIN(memcmp);
TWIN(memcpy);
TWIN(memmove);
TWIN(memset);
TWIN(qsort);
TWIN(stpcpy);
TWIN(strchr);
TWIN(strcmp);
TWIN(strlen);
TWIN(strncmp);
TWIN(strnlen);
extern bool enclave___cleave_has_avx2;

static bool heap_is_full;
void *enclave_malloc(size_t size) { return heap_is_full ? NULL : malloc(size); }
void enclave_free(void *block) { free(block); }

static size_t below(size_t limit) { return (size_t)random() % limit; }

static size_t any_length(void) { return below((size_t[]){8, 70, 600, 2 * PAGE + 600}[below(4)]); }

static char *fenced_area(void) {
  char *pages = mmap(NULL, AREA + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(pages != MAP_FAILED && mprotect(pages + PAGE, AREA, PROT_READ | PROT_WRITE) == 0);
  return pages + PAGE;
}

/* An offset for `size` bytes: against either fence, just before a page ends, or anywhere. */
static size_t any_offset(size_t size) {
  size_t last = AREA - size, near_edge = PAGE - below(40);
  return (size_t[]){0, last, near_edge < last ? near_edge : last, below(last + 1)}[below(4)];
}

/* Neither 0 nor 1, and with both signs of char. */
static char noise[2 * AREA];

static void check_writing(char *area, char *other) {
  static char expected[AREA];
  size_t size = any_length(), to = any_offset(size), from = any_offset(size);
  if (below(2) && to + 200 + size <= AREA && to >= 200)
    from = to - 200 + below(400);
  memcpy(expected, memcpy(area, noise + below(AREA), AREA), AREA);

  memmove(expected + to, expected + from, size);
  assert(enclave_memmove(area + to, area + from, size) == area + to);
  assert(memcmp(area, expected, AREA) == 0);

  memcpy(expected + from, other + to, size);
  assert(enclave_memcpy(area + from, other + to, size) == area + from);
  assert(memcmp(area, expected, AREA) == 0);

  int value = (int)random();
  memset(expected + to, value, size);
  assert(enclave_memset(area + to, value, size) == area + to);
  assert(memcmp(area, expected, AREA) == 0);
}

static int sign(int order) { return (order > 0) - (order < 0); }
#define SAME_SIGN(name, ...) assert(sign(enclave_##name(__VA_ARGS__)) == sign(name(__VA_ARGS__)))

static void check_reading(char *left_area, char *right_area) {
  size_t length = any_length(), limit = any_length();
  char *left = left_area + any_offset(length + 1), *right = right_area + any_offset(length + 1);
  *(char *)mempcpy(left, noise + below(AREA), length) = 0;
  assert(enclave_stpcpy(right, left) == right + length && strcmp(left, right) == 0);
  if (length > 0 && below(4))
    right[below(length)] = (char)below(2);

  SAME_SIGN(memcmp, left, right, length);
  SAME_SIGN(memcmp, right, left, length + 1);
  SAME_SIGN(strcmp, left, right);
  SAME_SIGN(strncmp, right, left, limit);
  assert(enclave_strlen(right) == strlen(right));
  assert(enclave_strnlen(right, limit) == strnlen(right, limit));
  int wanted = below(2) ? 1 : (int)random();
  assert(enclave_strchr(right, wanted) == strchr(right, wanted));
  assert(enclave_memchr(right, wanted, length + 1) == memchr(right, wanted, length + 1));

  /* With no terminator, only the limit keeps these from the fence. */
  left[length] = right[length] = 2;
  SAME_SIGN(strncmp, left, right, length + 1);
  assert(enclave_strnlen(left, length + 1) == length + 1);
}

/* Few keys, so that most elements tie, and only a stable sort matches. */
static int by_first_byte(const void *a, const void *b) {
  return *(const unsigned char *)a % 16 - *(const unsigned char *)b % 16;
}

static void check_sorting(char *area) {
  static char expected[AREA];
  size_t size = below(2) ? (size_t)4 << below(3) : 1 + below(80);
  size_t count = any_length() % (AREA / size), bytes = count * size;
  char *array = memcpy(area + any_offset(bytes), noise + below(AREA), bytes);
  qsort(memcpy(expected, array, bytes), count, size, by_first_byte);
  heap_is_full = below(2);
  enclave_qsort(array, count, size, by_first_byte);
  assert(memcmp(array, expected, bytes) == 0);
}

int main(int argc, char **argv) {
  enclave___cleave_has_avx2 = argc > 1 && strcmp(argv[1], "avx2") == 0;
  srandom(1);
  for (size_t at = 0; at < sizeof noise; at++)
    noise[at] = (char)(2 + below(254));
  char *one = fenced_area(), *other = fenced_area();
  for (int round = 0; round < ROUNDS; round++) {
    check_writing(one, other);
    check_reading(one, other);
    if (round % 20 == 0)
      check_sorting(one);
  }
  puts("agreed");
}
