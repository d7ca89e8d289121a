/* Keeps the examples in one object of the sealed store, and deals them out in batches. */
#include "../cloud_examples.h"
#include "../training/network.h"
#include "protocol.h"

#include <cleave/store.h>
#include <errno.h>

static const char OBJECT[] = "examples";
static struct cleave_store *store;

static int64_t stored_bytes(void) {
  const int64_t size = cleave_store_size(store, OBJECT);
  return size < 0 && errno == ENOENT ? 0 : size;
}

static int on_append(struct cleave_request *request, void *) {
  if (strcmp(request->caller, "loader"))
    return answer(request, FAILURE, "only the loader may add images");
  const int64_t size = stored_bytes();
  if (size < 0 || cleave_store_write(store, OBJECT, request->body, request->size, size) < 0)
    return answer(request, FAILURE, "cannot store the images: %s", strerror(errno));
  const uint64_t total = (size + request->size) / sizeof(struct example);
  return cleave_reply(request, &total, sizeof total);
}

static int on_batch(struct cleave_request *request, void *) {
  const struct turns *turns = request->body;
  if (strcmp(request->caller, "trainer"))
    return answer(request, FAILURE, "only the trainer may read images");
  if (request->size != sizeof *turns || turns->count > LARGEST_BATCH)
    return answer(request, FAILURE, "expected up to %d turns", LARGEST_BATCH);
  const int64_t size = stored_bytes();
  if (size <= 0)
    return answer(request, FAILURE, "%s", size ? strerror(errno) : "no image has been uploaded");
  for (uint64_t at = 0; at < turns->count; at++) {
    struct example example;
    const size_t which = example_for(turns->first + at, size / sizeof example);
    if (cleave_store_read(store, OBJECT, &example, sizeof example, which * sizeof example) < 0)
      return FAILURE;
    cleave_reply(request, &example, sizeof example);
  }
  return SUCCESS;
}

void cleave_function_init(void) {
  or_end(cleave_store_open(&store), "cannot open the store");
  cleave_on("append", on_append, nullptr);
  cleave_on("batch", on_batch, nullptr);
}
