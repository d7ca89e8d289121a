// The gets of map.c, as one would write them by hand: a second process owns the map, in huge pages,
// and copies each value into shared memory. Nothing is checked, and neither side ever sleeps.
#include "map.h"
#include "partner.h"

enum { SLOTS = 4, HUGE_PAGE = 2 << 20 };

struct reply {
  struct line found;
  uint64_t value[VALUE_WORDS];
};

static struct reply *replies;
static struct entry *buckets[1 << BUCKET_BITS];

static void prepare(void) {
  size_t size = (ENTRIES * sizeof(struct entry) / HUGE_PAGE + 1) * HUGE_PAGE;
  struct entry *entries = aligned_alloc(HUGE_PAGE, size);
  if (!entries)
    fail("no memory for the map");
  madvise(entries, size, MADV_HUGEPAGE);
  for (uint64_t key = 0; key < ENTRIES; key++) {
    first_value(entries[key].value, key);
    insert(buckets, &entries[key], key);
  }
}

__attribute__((target("prfchw"))) static void answer(uint64_t key) {
  struct reply *reply = &replies[turn % SLOTS];
  struct entry *entry = find(buckets, key);
  if (entry)
    memcpy(reply->value, entry->value, VALUE_BYTES);
  post(&reply->found, entry != NULL);
  // Takes back the next slot's lines while the caller reads this one.
  for (int word = 0; word < VALUE_WORDS; word += 8)
    __builtin_prefetch(&replies[(turn + 1) % SLOTS].value[word], 1);
}

static int get(uint64_t key, uint64_t *value) {
  ask(key);
  const struct reply *reply = &replies[turn % SLOTS];
  if (!await(&reply->found))
    return 0;
  memcpy(value, reply->value, VALUE_BYTES);
  return 1;
}

static uint64_t run_case(const char *name, uint64_t count) {
  if (strcmp(name, "get") != 0)
    fail("unknown case");
  return get_many(count);
}

int main(void) {
  replies = share(SLOTS * sizeof *replies);
  return serve_with_partner();
}
