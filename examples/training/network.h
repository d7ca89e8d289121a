/* A convolutional network for grey images of one size, trained by gradient descent with momentum.
 */
#include <stddef.h>

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10, MOST_LAYERS = 32, LARGEST_BATCH = 1024 };

struct example {
  unsigned char pixels[PIXELS], label;
};

/* Values lie image after image and row after row, with the channels of a pixel together. */
struct layer {
  int window, side, channels;
  float *outputs, *errors;
  /* Pooling has none of these. The biases are the last row of the weights. */
  float *weights, *velocities, *gradients, *patches;
  size_t weight_count;
};

struct network {
  int batch, iterations, layer_count;
  float rate, momentum;
  /* The first is the input. */
  struct layer layers[MOST_LAYERS];
};

/* network.conf shows the form of the text, which this changes. It ends the program at any mistake.
 */
void build_network(struct network *network, char *text);

/* Which of `count` examples to learn from in that turn. A prime step visits each once in an epoch.
 */
static inline size_t example_for(size_t turn, size_t count) { return turn * 1000003 % count; }

/* Learns from one batch, and returns its loss. */
float train(struct network *network, const struct example *batch, int iteration);

/* `count` is at most a batch. */
void classify(struct network *network, const struct example *examples, int count, int *classes);
