/* Colored code keeps a list in a heap, a count in an object and a buffer in a mirror. Each run adds
 * to all three, and prints them. */
#include <cleave.h>
#include <cleave/seal.h>
#include <cleave/store.h>
#include <errno.h>
#include <stdio.h>

struct node {
  uint64_t next, value;
};

static struct cleave_store color(vault) * store;
static struct cleave_heap color(vault) * heap;
static struct cleave_mirror color(vault) * mirror;
static struct node color(vault) node;
static uint64_t color(vault) runs, reference, sum, saved[1000];
static unsigned char color(vault) blob[sizeof sum + CLEAVE_SEAL_OVERHEAD];

#define CHECK(call) (cleave_declassify((call) < 0) ? abort() : (void)0)

int main(int count, char **words) {
  CHECK(cleave_store_open(&store));
  CHECK(cleave_heap_open(&heap, "list"));
  CHECK(cleave_mirror_open(&mirror, "saved"));
  CHECK(cleave_mirror_add(mirror, saved, sizeof saved));
  CHECK(cleave_mirror_restore(mirror));
  CHECK(cleave_store_read(store, "runs", &runs, sizeof runs, 0) < 0 && errno != ENOENT ? -1 : 0);

  CHECK(cleave_store_begin(store));
  node.value = cleave_classify(strtoull(words[1], NULL, 10));
  saved[999] += node.value;
  runs++;
  CHECK(cleave_heap_root(heap, &node.next));
  CHECK(cleave_heap_alloc(heap, &reference, sizeof node));
  CHECK(cleave_heap_write(heap, reference, &node, sizeof node, 0));
  CHECK(cleave_heap_set_root(heap, reference));
  CHECK(cleave_store_write(store, "runs", &runs, sizeof runs, 0));
  CHECK(cleave_mirror_save(mirror));
  if (count > 2)
    return 0;
  CHECK(cleave_store_commit(store));

  for (; reference; reference = node.next, sum += node.value)
    cleave_heap_read(heap, reference, &node, sizeof node, 0);
  CHECK(cleave_seal(blob, sizeof blob, &sum, sizeof sum, "sum", NULL, 0));
  sum = 0;
  CHECK(cleave_unseal(&sum, sizeof sum, blob, sizeof blob, "sum", NULL, 0));
  printf("%lu %lu %lu\n", cleave_declassify(runs), cleave_declassify(sum),
         cleave_declassify(saved[999]));
  return 0;
}
