/* Reads the description of a network, and makes its layers. */
#include "network.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int line_number;

static void require(int holds, const char *otherwise) {
  if (!holds) {
    fprintf(stderr, "training: line %d of the network: %s\n", line_number, otherwise);
    exit(1);
  }
}

/* The same alignment in each run gives the same order of additions. */
static float *floats(size_t count) {
  const size_t size = (count * sizeof(float) / 64 + 1) * 64;
  float *start = aligned_alloc(64, size);
  require(start != NULL, "the heap has no room for this layer");
  return memset(start, 0, size);
}

static void add_layer(struct network *network, int window, int channels, int is_pooling) {
  static uint64_t random = 1;
  require(network->batch > 0, "`batch` must come before the layers");
  require(network->layer_count < MOST_LAYERS, "there are too many layers");
  struct layer *layer = &network->layers[network->layer_count++], *before = layer - 1;
  require(window >= 1 && window <= before->side, "the window does not fit the layer before");
  require(channels >= 1 && channels <= 4096, "a layer has from 1 to 4096 outputs");
  layer->window = window;
  layer->side = is_pooling ? before->side / window : before->side - window + 1;
  layer->channels = channels;
  const size_t places = (size_t)network->batch * layer->side * layer->side;
  layer->outputs = floats(places * channels);
  layer->errors = floats(places * channels);
  if (is_pooling)
    return;
  const size_t inputs = (size_t)window * window * before->channels;
  layer->weight_count = (inputs + 1) * channels;
  layer->weights = floats(layer->weight_count);
  layer->velocities = floats(layer->weight_count);
  layer->gradients = floats(layer->weight_count);
  layer->patches = floats(places * (inputs + 1));
  for (size_t at = 0; at < inputs * channels; at++) {
    random = random * 6364136223846793005u + 1442695040888963407u;
    layer->weights[at] = ((float)(random >> 40) / (1 << 23) - 1) * sqrtf(3.0f / (float)inputs);
  }
}

static void obey(struct network *network, const char *line) {
  char word[16], extra;
  float first, second;
  const int count = sscanf(line, "%15s %f %f %c", word, &first, &second, &extra);
  const struct layer *last = &network->layers[network->layer_count - 1];
  if (count < 1)
    return;
  require(count < 2 || (first >= 0 && first <= 1e9f), "the number is out of range");
#define IS(name, numbers) (count == 1 + (numbers) && !strcmp(word, name))
  if (IS("batch", 1) && network->layer_count == 1 && first <= LARGEST_BATCH)
    network->batch = (int)first;
  else if (IS("iterations", 1))
    network->iterations = (int)first;
  else if (IS("rate", 1))
    network->rate = first;
  else if (IS("momentum", 1))
    network->momentum = first;
  else if (IS("convolution", 2) && second >= 0 && second <= 1e9f)
    add_layer(network, (int)first, (int)second, 0);
  else if (IS("pool", 1))
    add_layer(network, (int)first, last->channels, 1);
  else if (IS("dense", 1))
    add_layer(network, last->side, (int)first, 0);
  else
    require(0, "expected `batch` up to 1024, `iterations`, `rate`, `momentum`, or a layer");
}

void build_network(struct network *network, char *text) {
  *network = (struct network){.layer_count = 1, .layers = {{.side = SIDE, .channels = 1}}};
  network->layers[0].outputs = floats((size_t)LARGEST_BATCH * PIXELS);
  text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
  for (char *line; (line = strsep(&text, "\n"));) {
    line_number++;
    obey(network, strsep(&line, "#"));
  }
  const struct layer *last = &network->layers[network->layer_count - 1];
  require(last->weights && last->side == 1 && last->channels == CLASSES, "end with `dense 10`");
  require(network->iterations > 0 && network->rate > 0, "give `iterations` and `rate`");
}
