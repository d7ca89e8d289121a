// The chained hash map and the workload that both hash map programs use.
#pragma once

#include "worker.h"

enum { ENTRIES = 100000, BUCKET_BITS = 17, VALUE_WORDS = VALUE_BYTES / 8 };

struct entry {
  uint64_t key;
  struct entry *next;
  uint64_t value[VALUE_WORDS];
};

static inline uint64_t bucket_of(uint64_t key) {
  return key * 0x9e3779b97f4a7c15u >> (64 - BUCKET_BITS);
}

static inline struct entry *find(struct entry **buckets, uint64_t key) {
  struct entry *entry = buckets[bucket_of(key)];
  while (entry && entry->key != key)
    entry = entry->next;
  return entry;
}

static inline void insert(struct entry **buckets, struct entry *entry, uint64_t key) {
  entry->key = key;
  entry->next = buckets[bucket_of(key)];
  buckets[bucket_of(key)] = entry;
}

static inline void first_value(uint64_t *value, uint64_t key) {
  for (int i = 0; i < VALUE_WORDS; i++)
    value[i] = key + i;
}

static inline uint64_t random_key(void) {
  static uint64_t state;
  state = next_random(state);
  return (state >> 32) * ENTRIES >> 32;
}

// The program defines this. It returns whether the key is there.
static int get(uint64_t key, uint64_t *value);

static inline uint64_t get_many(uint64_t count) {
  _Alignas(64) static uint64_t value[VALUE_WORDS];
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    if (!get(random_key(), value))
      fail("a key is missing");
    checksum = checksum * 3 + value[i % VALUE_WORDS];
  }
  return checksum;
}
