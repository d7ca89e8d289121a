#include "checkpoint.h"

#include "network.h"

#include <cleave/store.h>

int restore_model(struct cleave_mirror **mirror, struct network *network, int *done) {
  if (cleave_mirror_open(mirror, "model") < 0 || cleave_mirror_add(*mirror, done, sizeof *done) < 0)
    return -1;
  for (struct layer *it = network->layers; it < network->layers + network->layer_count; it++)
    if (cleave_mirror_add(*mirror, it->weights, it->weight_count * sizeof(float)) < 0 ||
        cleave_mirror_add(*mirror, it->velocities, it->weight_count * sizeof(float)) < 0)
      return -1;
  return cleave_mirror_restore(*mirror);
}
