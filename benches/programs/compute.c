// Kernels that run wholly inside an enclave, since each starts from a secret seed.
#include "worker.h"

#include <cleave.h>
#include <math.h>

enum { SIDE = 96, ITEMS = 4096, LARGE_WORDS = 1 << 23, TEXT_BYTES = 4096 };

static uint64_t color(vault) seed = 1;

// Integer arithmetic in registers.
static uint64_t mix(uint64_t state) {
  uint64_t a = state, b = ~state, c = state * 3;
  for (int i = 0; i < 100000; i++) {
    a += b, b = (b << 13 | b >> 51) ^ a;
    c += a, a = (a << 32 | a >> 32) ^ c;
  }
  return a ^ b ^ c;
}

// Vectorised floating point.
static uint64_t matrix(uint64_t state) {
  _Alignas(64) static double color(vault) a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      state = next_random(state);
      a[i][j] = (double)(state >> 56), b[i][j] = (double)(state >> 48 & 255), product[i][j] = 0;
    }
  for (int i = 0; i < SIDE; i++)
    for (int k = 0; k < SIDE; k++)
      for (int j = 0; j < SIDE; j++)
        product[i][j] += a[i][k] * b[k][j];
  return state + (uint64_t)product[state % SIDE][(state >> 32) % SIDE];
}

// Random access to 64 MiB.
static uint64_t scatter(uint64_t state) {
  static uint64_t color(vault) words[LARGE_WORDS];
  uint64_t sum = 0;
  for (int i = 0; i < 50000; i++) {
    state = next_random(state);
    sum += words[(state >> 32) % LARGE_WORDS] += state;
  }
  return sum;
}

struct node {
  uint64_t key;
  struct node *children[2];
};

static uint64_t drain(struct node *node) {
  if (!node)
    return 1;
  uint64_t sum = drain(node->children[0]) * 3 + node->key + drain(node->children[1]);
  free(node);
  return sum;
}

// Allocation, pointers and recursion.
static uint64_t tree(uint64_t state) {
  struct node *root = NULL;
  for (int i = 0; i < ITEMS; i++) {
    state = next_random(state);
    struct node **link = &root;
    while (*link)
      link = &(*link)->children[state > (*link)->key];
    *link = malloc(sizeof **link);
    if (!*link)
      abort();
    **link = (struct node){.key = state};
  }
  return drain(root);
}

static int ascending(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static uint64_t sort(uint64_t state) {
  uint64_t items[ITEMS];
  for (int i = 0; i < ITEMS; i++)
    items[i] = state = next_random(state);
  qsort(items, ITEMS, sizeof *items, ascending);
  return items[ITEMS / 2];
}

// String functions, on lengths up to TEXT_BYTES.
static uint64_t strings(uint64_t state) {
  _Alignas(64) static char color(vault) text[TEXT_BYTES + 1], copy[TEXT_BYTES + 1];
  uint64_t sum = 0;
  for (int i = 0; i < 1000; i++) {
    state = next_random(state);
    size_t length = (state >> 32) % (TEXT_BYTES >> (state >> 61));
    memset(text, 'a' + i % 26, length);
    text[length] = 0;
    memcpy(copy, text, length + 1);
    copy[length / 2] = '-';
    sum += strlen(copy) + (strcmp(text, copy) > 0) + (size_t)(strchr(copy, '-') - copy);
  }
  return state + sum;
}

static uint64_t maths(uint64_t state) {
  double sum = 0;
  for (int i = 0; i < 4000; i++) {
    state = next_random(state);
    double x = (double)(state >> 40) / (1 << 21) + 0.5;
    sum += sin(x) + exp(-x) + log(x) + sqrt(x);
  }
  // Two C libraries may differ in the last bits.
  return state + (uint64_t)sum;
}

static uint64_t repeat(uint64_t (*kernel)(uint64_t), uint64_t count) {
  for (uint64_t left = cleave_classify(count); left > 0; left--)
    seed = kernel(seed);
  return cleave_declassify(seed);
}

static uint64_t run_case(const char *name, uint64_t count) {
  if (strcmp(name, "mix") == 0)
    return repeat(mix, count);
  if (strcmp(name, "matrix") == 0)
    return repeat(matrix, count);
  if (strcmp(name, "scatter") == 0)
    return repeat(scatter, count);
  if (strcmp(name, "tree") == 0)
    return repeat(tree, count);
  if (strcmp(name, "sort") == 0)
    return repeat(sort, count);
  if (strcmp(name, "strings") == 0)
    return repeat(strings, count);
  if (strcmp(name, "maths") == 0)
    return repeat(maths, count);
  fail("unknown case");
}

int main(void) { return serve(NULL); }
