/* Gets the finished model from the trainer, and reads digits for clients. */
#include "../cloud_examples.h"
#include "../training/network.h"
#include "image.h"
#include "model.h"
#include "protocol.h"

#include <errno.h>
#include <pthread.h>

/* Without state, handlers run side by side. The lock covers the other two. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct network network;
static bool has_model;

static bool take_weights(const float *weights, size_t size) {
  for (struct layer *it = network.layers; it < network.layers + network.layer_count; it++) {
    const size_t bytes = it->weight_count * sizeof *weights;
    if (bytes > size)
      return false;
    if (it->weights)
      memcpy(it->weights, weights, bytes);
    weights += it->weight_count;
    size -= bytes;
  }
  return size == 0;
}

static void fetch_model(struct cleave_request *request) {
  struct cleave_flow *flow = cleave_ask("trainer", "model", nullptr, 0);
  size_t size;
  const void *weights = hear(request, "trainer", flow, &size);
  if (weights && !(has_model = take_weights(weights, size)))
    answer(request, FAILURE, "the trainer has another network");
  cleave_flow_free(flow);
}

/* The reply has a digit for each image. */
static int on_classify(struct cleave_request *request, void *) {
  if (!request->size || request->size % PIXELS)
    return answer(request, FAILURE, "expected images of %d bytes", PIXELS);
  pthread_mutex_lock(&lock);
  if (!has_model)
    fetch_model(request);
  const int outcome = has_model ? SUCCESS : FAILURE;
  for (size_t at = 0; has_model && at < request->size; at += PIXELS) {
    struct example image;
    int digit;
    memcpy(image.pixels, (const char *)request->body + at, PIXELS);
    normalise(image.pixels);
    classify(&network, &image, 1, &digit);
    cleave_reply(request, &(char){'0' + digit}, 1);
  }
  pthread_mutex_unlock(&lock);
  return outcome;
}

/* Asks for a training image, as a faulty predictor might. The manifest does not allow it. */
static int on_trespass(struct cleave_request *request, void *) {
  struct cleave_flow *flow =
      cleave_ask("storage", "batch", &(struct turns){.count = 1}, sizeof(struct turns));
  const int outcome = hear(request, "storage", flow, nullptr) ? SUCCESS : FAILURE;
  cleave_flow_free(flow);
  return outcome;
}

void cleave_function_init(void) {
  build_model(&network);
  cleave_on("classify", on_classify, nullptr);
  cleave_on("trespass", on_trespass, nullptr);
}
