#include "model.h"

#include "../training/network.h"

void build_model(struct network *network) {
  char description[] = {
#embed "../training/network.conf"
      , 0};
  build_network(network, description);
}
