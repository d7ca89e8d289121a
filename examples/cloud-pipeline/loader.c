/* Checks and normalises what clients upload, and passes it to storage. */
#include "../cloud_examples.h"
#include "../training/network.h"
#include "image.h"

#include <errno.h>

static int store(struct cleave_request *request, struct example *examples, size_t count) {
  for (size_t at = 0; at < count; at++) {
    if (examples[at].label >= CLASSES)
      return answer(request, FAILURE, "the label of image %zu is not a digit", at + 1);
    normalise(examples[at].pixels);
  }
  uint64_t total;
  if (cleave_call("storage", "append", examples, count * sizeof *examples, &total, sizeof total) <
      0)
    return answer(request, FAILURE, "storage: %s", strerror(errno));
  return answer(request, SUCCESS, "%zu", (size_t)total);
}

/* The reply is how many images storage now has. */
static int on_upload(struct cleave_request *request, void *) {
  if (!request->size || request->size % sizeof(struct example))
    return answer(request, FAILURE, "expected images of %d bytes, each followed by its label",
                  PIXELS);
  struct example *examples = malloc(request->size);
  if (!examples)
    return answer(request, FAILURE, "the loader is out of heap");
  memcpy(examples, request->body, request->size);
  const int outcome = store(request, examples, request->size / sizeof *examples);
  free(examples);
  return outcome;
}

void cleave_function_init(void) { cleave_on("upload", on_upload, nullptr); }
