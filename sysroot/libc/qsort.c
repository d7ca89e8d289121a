/* A merge sort. It is stable, as glibc's is, so equal elements end up as in the plain build;
 * musl's own is neither stable nor quick. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Larger elements are sorted through pointers, and moved once. */
#define LARGEST_MOVED 32

typedef int comparator(const void *, const void *, void *);

struct sort {
  comparator *compare;
  void *context;
  size_t size;
  char *spare;
  int indirect;
};

/* Instantiated for the common sizes, so that moving an element is one instruction. */
INLINE void merge(const struct sort *sort, char *base, char *middle, char *end, size_t size,
                  int indirect) {
  comparator *const compare = sort->compare;
  void *const context = sort->context;
  char *left = base, *right = middle, *out = sort->spare;
  for (;; out += size) {
    if ((indirect ? compare(*(char **)left, *(char **)right, context)
                  : compare(left, right, context)) <= 0) {
      __builtin_memcpy(out, left, size);
      if ((left += size) == middle)
        break;
    } else {
      __builtin_memcpy(out, right, size);
      if ((right += size) == end)
        break;
    }
  }
  /* What is left of the right half is already in place. */
  const size_t merged = (size_t)(out + size - sort->spare);
  if (left < middle)
    memmove(base + merged, left, (size_t)(middle - left));
  memcpy(base, sort->spare, merged);
}

/* How many elements of two sorted runs must cross the middle, in each direction. */
static size_t count_crossing(const struct sort *sort, char *base, char *middle, char *end) {
  const size_t size = sort->size;
  size_t low = 0,
         high = (size_t)(middle - base < end - middle ? middle - base : end - middle) / size;
  while (low < high) {
    size_t guess = (low + high + 1) / 2;
    if (sort->compare(middle - guess * size, middle + (guess - 1) * size, sort->context) > 0)
      low = guess;
    else
      high = guess - 1;
  }
  return low;
}

/* For a full heap. Recursion takes the smaller side, which keeps it shallow. */
static void merge_in_place(const struct sort *sort, char *base, char *middle, char *end) {
  for (size_t bytes; (bytes = count_crossing(sort, base, middle, end) * sort->size) > 0;) {
    char *from = middle - bytes, *to = middle + bytes;
    for (size_t at = 0; at < bytes; at++) {
      char held = from[at];
      from[at] = middle[at];
      middle[at] = held;
    }
    if (middle - base < end - middle) {
      merge_in_place(sort, base, from, middle);
      base = middle;
      middle = to;
    } else {
      merge_in_place(sort, middle, to, end);
      end = middle;
      middle = from;
    }
  }
}

static void merge_sort(const struct sort *sort, char *base, size_t count) {
  const size_t size = sort->size, half = count / 2;
  char *middle = base + half * size, *end = base + count * size;
  if (half > 1)
    merge_sort(sort, base, half);
  if (count - half > 1)
    merge_sort(sort, middle, count - half);

  if (!sort->spare)
    merge_in_place(sort, base, middle, end);
  else if (sort->indirect)
    merge(sort, base, middle, end, sizeof(char *), 1);
  else if (size == 4)
    merge(sort, base, middle, end, 4, 0);
  else if (size == 8)
    merge(sort, base, middle, end, 8, 0);
  else if (size == 16)
    merge(sort, base, middle, end, 16, 0);
  else
    merge(sort, base, middle, end, size, 0);
}

/* The spare memory holds the pointers, room to merge them, and one element. */
static void sort_indirectly(struct sort sort, char *base, size_t count) {
  const size_t size = sort.size;
  char **sources = (char **)sort.spare, *held = (char *)(sources + 2 * count);
  for (size_t index = 0; index < count; index++)
    sources[index] = base + index * size;
  sort.spare = (char *)(sources + count);
  sort.size = sizeof(char *);
  sort.indirect = 1;
  merge_sort(&sort, (char *)sources, count);

  /* Follow each cycle of the permutation. */
  for (size_t start = 0; start < count; start++) {
    char *origin = base + start * size;
    if (sources[start] == origin)
      continue;
    memcpy(held, origin, size);
    for (char *to = origin, *from = NULL; from != origin; to = from) {
      char **source = &sources[(size_t)(to - base) / size];
      from = *source;
      *source = to;
      memcpy(to, from == origin ? held : from, size);
    }
  }
}

void __qsort_r(void *base, size_t count, size_t size, comparator *compare, void *context) {
  if (count < 2 || size == 0)
    return;
  _Alignas(char *) char small[1024];
  const size_t needed = size > LARGEST_MOVED ? 2 * count * sizeof(char *) + size : count * size;
  const int caller_errno = errno;
  struct sort sort = {compare, context, size, needed <= sizeof small ? small : malloc(needed), 0};
  errno = caller_errno;

  if (sort.spare && size > LARGEST_MOVED)
    sort_indirectly(sort, base, count);
  else
    merge_sort(&sort, base, count);
  if (sort.spare != small)
    free(sort.spare);
}

weak_alias(__qsort_r, qsort_r);

/* On x86-64 a comparator ignores an extra argument, which saves a call through a wrapper. */
void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
  __qsort_r(base, count, size, (comparator *)(void *)compare, NULL);
}
