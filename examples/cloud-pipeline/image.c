#include "image.h"

#include "../training/network.h"

void normalise(unsigned char *pixels) {
  int least = 255, most = 0;
  for (int at = 0; at < PIXELS; at++) {
    least = pixels[at] < least ? pixels[at] : least;
    most = pixels[at] > most ? pixels[at] : most;
  }
  for (int at = 0; at < PIXELS; at++)
    pixels[at] = most > least ? (pixels[at] - least) * 255 / (most - least) : 0;
}
