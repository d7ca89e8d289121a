/* A convolution is one matrix product, with a row for each patch of its input. */
#include "network.h"

#include "matrix.h"

#include <math.h>
#include <string.h>

static const float LEAK = 0.1f;

static int inputs_of(const struct layer *layer) {
  return (int)(layer->weight_count / (size_t)layer->channels);
}

/* Where in the layer before the window of an output starts. */
static size_t corner(const struct layer *layer, int place, int stride) {
  const struct layer *before = layer - 1;
  const int image = place / (layer->side * layer->side);
  const int row = place / layer->side % layer->side * stride, column = place % layer->side * stride;
  return (size_t)((image * before->side + row) * before->side + column) * before->channels;
}

static void convolve(struct layer *layer, int places, int is_last) {
  const struct layer *before = layer - 1;
  const int width = layer->window * before->channels, pitch = before->side * before->channels;
  float *patch = layer->patches;
  for (int place = 0; place < places; place++) {
    const float *input = before->outputs + corner(layer, place, 1);
    for (int row = 0; row < layer->window; row++, patch += width)
      memcpy(patch, input + row * pitch, (size_t)width * sizeof *patch);
    *patch++ = 1;
  }
  float *outputs = layer->outputs;
  multiply(outputs, layer->patches, layer->weights, places, inputs_of(layer), layer->channels,
           NEITHER);
  for (int at = 0; !is_last && at < places * layer->channels; at++)
    outputs[at] *= outputs[at] > 0 ? 1 : LEAK;
}

static void convolve_back(struct layer *layer, int places, int is_last) {
  const struct layer *before = layer - 1;
  const int width = layer->window * before->channels, pitch = before->side * before->channels;
  for (int at = 0; !is_last && at < places * layer->channels; at++)
    layer->errors[at] *= layer->outputs[at] > 0 ? 1 : LEAK;
  multiply(layer->gradients, layer->patches, layer->errors, inputs_of(layer), places,
           layer->channels, FIRST);
  if (!before->errors)
    return;
  const float *patch = layer->patches;
  multiply(layer->patches, layer->errors, layer->weights, places, layer->channels, inputs_of(layer),
           SECOND);
  for (int place = 0; place < places; place++, patch++) {
    float *errors = before->errors + corner(layer, place, 1);
    for (int row = 0; row < layer->window; row++, patch += width)
      for (int at = 0; at < width; at++)
        errors[row * pitch + at] += patch[at];
  }
}

/* Forwards, each output is the largest in its window. Backwards, its error goes to that input. */
static void pool(struct layer *layer, int places, int is_back) {
  const struct layer *before = layer - 1;
  const int channels = layer->channels;
  for (int place = 0; place < places && (!is_back || before->errors); place++) {
    float *outputs = layer->outputs + place * channels, *errors = layer->errors + place * channels;
    const size_t first = corner(layer, place, layer->window);
    for (int cell = 0; cell < layer->window * layer->window; cell++) {
      const size_t start =
          first + (size_t)(cell / layer->window * before->side + cell % layer->window) * channels;
      const float *inputs = before->outputs + start;
      for (int at = 0; !is_back && at < channels; at++)
        outputs[at] = cell == 0 || inputs[at] > outputs[at] ? inputs[at] : outputs[at];
      for (int at = 0; is_back && at < channels; at++) {
        const float error = inputs[at] == outputs[at] ? errors[at] : 0;
        before->errors[start + at] = error;
        errors[at] -= error;
      }
    }
  }
}

static struct layer *forward(struct network *network, const struct example *examples, int count) {
  struct layer *layer = network->layers, *last = layer + network->layer_count - 1;
  for (int image = 0; image < count; image++)
    for (int at = 0; at < PIXELS; at++)
      layer->outputs[image * PIXELS + at] = examples[image].pixels[at] / 255.0f;
  while (layer++ != last)
    if (layer->weights)
      convolve(layer, count * layer->side * layer->side, layer == last);
    else
      pool(layer, count * layer->side * layer->side, 0);
  return last;
}

static int largest(const float scores[CLASSES]) {
  int best = 0;
  for (int other = 1; other < CLASSES; other++)
    best = scores[other] > scores[best] ? other : best;
  return best;
}

void classify(struct network *network, const struct example *examples, int count, int *classes) {
  const struct layer *last = forward(network, examples, count);
  for (int image = 0; image < count; image++)
    classes[image] = largest(last->outputs + image * CLASSES);
}

/* The cross-entropy of a softmax. */
static float loss_of(const float *scores, int label, float *errors) {
  const float top = scores[largest(scores)];
  float sum = 0;
  for (int at = 0; at < CLASSES; at++)
    sum += errors[at] = expf(scores[at] - top);
  for (int at = 0; at < CLASSES; at++)
    errors[at] = errors[at] / sum - (float)(at == label);
  return logf(sum) + top - scores[label];
}

float train(struct network *network, const struct example *batch, int iteration) {
  const int count = network->batch;
  const float rate =
      network->rate * (1 - (float)iteration / (float)network->iterations) / (float)count;
  struct layer *last = forward(network, batch, count);
  float loss = 0;
  for (int image = 0; image < count; image++)
    loss += loss_of(last->outputs + image * CLASSES, batch[image].label % CLASSES,
                    last->errors + image * CLASSES);
  for (struct layer *layer = last; layer != network->layers; layer--) {
    const struct layer *before = layer - 1;
    if (before->errors)
      memset(before->errors, 0,
             (size_t)count * before->side * before->side * before->channels * sizeof(float));
    if (layer->weights)
      convolve_back(layer, count * layer->side * layer->side, layer == last);
    else
      pool(layer, count * layer->side * layer->side, 1);
    for (size_t at = 0; at < layer->weight_count; at++) {
      layer->velocities[at] =
          network->momentum * layer->velocities[at] - rate * layer->gradients[at];
      layer->weights[at] += layer->velocities[at];
    }
  }
  return loss / (float)count;
}
