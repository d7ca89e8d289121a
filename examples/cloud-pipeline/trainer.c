/* Trains in steps, on a timer. Each step is one transaction, so a kill loses only the latest. */
#include "../cloud_examples.h"
#include "../training/checkpoint.h"
#include "../training/network.h"
#include "model.h"
#include "protocol.h"

#include <cleave/store.h>
#include <errno.h>

enum { STEP_MILLISECONDS = 1, RETRY_MILLISECONDS = 1000 };

static struct network network;
static struct cleave_mirror *mirror;
static int done, iterations_per_step;

static int learn(void) {
  static struct example batch[LARGEST_BATCH];
  const struct turns turns = {(uint64_t)done * network.batch, network.batch};
  if (cleave_call("storage", "batch", &turns, sizeof turns, batch, sizeof batch) < 0)
    return -1;
  train(&network, batch, done++);
  return 0;
}

static void step(void *) {
  int left = iterations_per_step;
  while (left && done < network.iterations && learn() == 0)
    left--;
  or_end(cleave_mirror_save(mirror), "cannot save the model");
  if (done < network.iterations)
    or_end(cleave_after(left ? RETRY_MILLISECONDS : STEP_MILLISECONDS, step, nullptr),
           "cannot set the timer");
}

/* The first iteration is made at once, so that the client hears if storage has nothing. */
static int on_train(struct cleave_request *request, void *) {
  if (done)
    return answer(request, FAILURE, "training has already begun");
  if (learn() < 0)
    return answer(request, FAILURE, "storage gives no batch; upload images first");
  step(nullptr);
  return SUCCESS;
}

static int on_progress(struct cleave_request *request, void *) {
  return answer(request, SUCCESS, "%d of %d", done, network.iterations);
}

/* The weights, layer after layer. */
static int on_model(struct cleave_request *request, void *) {
  if (done < network.iterations)
    return answer(request, FAILURE, "the model is not trained yet");
  for (struct layer *it = network.layers; it < network.layers + network.layer_count; it++)
    if (it->weights)
      cleave_reply(request, it->weights, it->weight_count * sizeof(float));
  return SUCCESS;
}

void cleave_function_init(void) {
  build_model(&network);
  network.iterations = count_setting("iterations", 1'000'000);
  iterations_per_step = count_setting("iterations_per_step", 1000);
  or_end(restore_model(&mirror, &network, &done), "cannot restore the model");
  cleave_on("train", on_train, nullptr);
  cleave_on("progress", on_progress, nullptr);
  cleave_on("model", on_model, nullptr);
}

/* Timers do not outlast a run. */
void cleave_function_start(void) {
  if (done && done < network.iterations) {
    note("resuming at iteration %d", done);
    or_end(cleave_after(STEP_MILLISECONDS, step, nullptr), "cannot set the timer");
  }
}
