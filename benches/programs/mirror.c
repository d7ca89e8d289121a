// Saves and restores a model of BYTES, in layers. "cipher" only encrypts it, in place and in one
// call, with the library that the store uses. "heap" is a transaction that adds to a list.
#include "worker.h"

#include <cleave/seal.h>
#include <cleave/store.h>

enum { LAYERS = 16, LAYER = BYTES / LAYERS };

static struct cleave_store *store;
static struct cleave_mirror *mirror;
static struct cleave_heap *heap;
static char *blob, *model;

static int add_to_list(void) {
  uint64_t node[8], reference;
  return cleave_store_begin(store) || cleave_heap_root(heap, node) ||
         cleave_heap_alloc(heap, &reference, sizeof node) ||
         cleave_heap_write(heap, reference, node, sizeof node, 0) ||
         cleave_heap_set_root(heap, reference) || cleave_store_commit(store);
}

static uint64_t run_case(const char *name, uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    if (name[0] == 's'   ? cleave_mirror_save(mirror)
        : name[0] == 'r' ? cleave_mirror_restore(mirror) != 1
        : name[0] == 'h' ? add_to_list()
                         : cleave_seal(blob, SIZE_MAX, model, BYTES, "", NULL, 0) < 0)
      fail("cannot use the store");
  return 0;
}

int main(void) {
  blob = malloc(BYTES + 4096);
  // Where a blob has its ciphertext, so that sealing moves nothing.
  model = memset(blob + CLEAVE_SEAL_OVERHEAD - 16, 1, BYTES);
  if (cleave_store_open(&store) || cleave_heap_open(&heap, "list") ||
      cleave_mirror_open(&mirror, "model"))
    fail("cannot open the store");
  for (size_t layer = 0; layer < LAYERS; layer++)
    cleave_mirror_add(mirror, model + layer * LAYER, LAYER);
  return serve(NULL);
}
