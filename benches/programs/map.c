// A hash map in an enclave; built plainly, the same map in the program's own memory.
#include "map.h"

#include <cleave.h>

static struct entry color(vault) * buckets[1 << BUCKET_BITS];
static uint64_t color(vault) puts_done;

static void put(uint64_t host_key, const uint64_t *value) {
  uint64_t key = cleave_classify(host_key);
  struct entry *entry = find(buckets, key);
  if (!entry) {
    entry = malloc(sizeof *entry);
    if (!entry)
      abort();
    insert(buckets, entry, key);
  }
  cleave_classify_bytes(entry->value, VALUE_BYTES, value, VALUE_BYTES);
  puts_done++;
}

static int get(uint64_t key, uint64_t *value) {
  struct entry *entry = find(buckets, cleave_classify(key));
  if (cleave_declassify(entry == NULL))
    return 0;
  cleave_declassify_bytes(value, entry->value, VALUE_BYTES);
  return 1;
}

static uint64_t run_case(const char *name, uint64_t count) {
  _Alignas(64) static uint64_t value[VALUE_WORDS];
  if (strcmp(name, "get") == 0)
    return get_many(count);
  if (strcmp(name, "fill") == 0) {
    for (uint64_t key = 0; key < count; key++) {
      first_value(value, key);
      put(key, value);
    }
  } else if (strcmp(name, "put") == 0) {
    for (uint64_t i = 0; i < count; i++) {
      value[i % VALUE_WORDS] = i;
      put(random_key(), value);
    }
  } else {
    fail("unknown case");
  }
  // The release waits for every put before it.
  return cleave_declassify(puts_done);
}

int main(void) { return serve(NULL); }
