// The core workloads of YCSB on a hash map, a tree map or a list. Keys and values are in one
// enclave; with TWO_COLORS, the values are in a second, which learns only a slot number.
#include "worker.h"

#include <cleave.h>
#include <math.h>

enum { VALUE_WORDS = 128, BUCKET_BITS = 17, REQUESTS = 1 << 20, MOST_RECORDS = 2 * RECORDS };

#ifdef TWO_COLORS
#define VALUES color(values)
#define TO_VALUES(x) cleave_declassify(x)
#else
#define VALUES color(keys)
#define TO_VALUES(x) (x)
#endif

struct node {
  uint64_t key, slot;
  struct node *next[2];
};

static struct node color(keys) * roots[1 << BUCKET_BITS];
static uint64_t color(keys) slots_used;
static uint64_t VALUES (*values)[VALUE_WORDS];

// Keys are hashed, as YCSB's are, so the tree needs no rebalancing.
static uint64_t key_of(uint64_t record) {
  uint64_t mixed = (record + 1) * 0x9e3779b97f4a7c15u;
  return (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9u;
}

static struct node **find(uint64_t key) {
#if defined(HASH_MAP)
  struct node **link = &roots[key >> (64 - BUCKET_BITS)];
#else
  struct node **link = &roots[0];
#endif
  while (*link && (*link)->key != key)
#if defined(TREE_MAP)
    link = &(*link)->next[key > (*link)->key];
#else
    link = &(*link)->next[0];
#endif
  return link;
}

static void write_record(uint64_t record, const uint64_t *value) {
  uint64_t key = cleave_classify(key_of(record));
  struct node **link = find(key);
  if (!*link) {
    *link = calloc(1, sizeof **link);
    if (!*link || slots_used == MOST_RECORDS)
      abort();
    **link = (struct node){.key = key, .slot = slots_used++};
  }
  cleave_classify_bytes(values[TO_VALUES((*link)->slot)], sizeof *values, value, sizeof *values);
}

static void read_record(uint64_t record, uint64_t *value) {
  const struct node *node = *find(cleave_classify(key_of(record)));
  if (!node)
    abort();
  cleave_declassify_bytes(value, values[TO_VALUES(node->slot)], sizeof *values);
}

// Ranks with YCSB's Zipfian constant, drawn beforehand so that drawing is not timed.
static uint32_t ranks[REQUESTS];

static void draw_ranks(void) {
  static double cumulative[RECORDS];
  for (int rank = 0; rank < RECORDS; rank++)
    cumulative[rank] = (rank ? cumulative[rank - 1] : 0) + pow(rank + 1, -0.99);
  uint64_t state = 1;
  for (int i = 0; i < REQUESTS; i++) {
    state = next_random(state);
    double wanted = (double)(state >> 11) / (1ULL << 53) * cumulative[RECORDS - 1];
    uint32_t low = 0, high = RECORDS - 1;
    while (low < high) {
      uint32_t middle = (low + high) / 2;
      if (cumulative[middle] < wanted)
        low = middle + 1;
      else
        high = middle;
    }
    ranks[i] = low;
  }
}

static uint64_t run_case(const char *name, uint64_t count) {
  _Alignas(64) static uint64_t value[VALUE_WORDS];
  static uint64_t records, request, state;
  if (strcmp(name, "load") == 0) {
    draw_ranks();
    values = calloc(MOST_RECORDS, sizeof *values);
    if (!values)
      abort();
    for (records = 0; records < RECORDS; records++) {
      value[records % VALUE_WORDS] = records;
      write_record(records, value);
    }
    count = 0;
  }
  const char workload = name[0];
  const uint64_t writes_in_100 = workload == 'C' ? 0 : workload == 'A' || workload == 'F' ? 50 : 5;
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    state = next_random(state);
    const uint64_t rank = ranks[request++ % REQUESTS];
    const int writes = (state >> 32) % 100 < writes_in_100;
    // D reads the latest records most, and the others a scattered few.
    uint64_t record = workload == 'D' ? records - 1 - rank : key_of(rank) % RECORDS;
    if (!writes || workload == 'F') {
      read_record(record, value);
      checksum = checksum * 3 + value[i % VALUE_WORDS];
    }
    if (writes && workload == 'D')
      record = records < MOST_RECORDS ? records++ : records - 1;
    if (writes) {
      value[i % VALUE_WORDS] += i;
      write_record(record, value);
    }
  }
  // This waits for every write before it.
  read_record(0, value);
  return checksum + value[0];
}

int main(void) { return serve(NULL); }
