// The floor for argument.c: one `memcpy` into shared memory, and one out of it on another core.
#include "partner.h"

enum { BYTES = 32 << 10 };

static struct line *reply;
static unsigned char *shared;
unsigned char source[BYTES], inside[BYTES];

static void prepare(void) {}

static void answer(uint64_t size) {
  memcpy(inside, shared, size);
  post(reply, inside[BYTES - 1]);
}

static uint64_t run_case(const char *name, uint64_t count) {
  (void)name;
  uint64_t checksum = 0;
  for (uint64_t i = 0; i < count; i++) {
    source[BYTES - 1] = (unsigned char)i;
    memcpy(shared, source, BYTES);
    ask(BYTES);
    checksum += await(reply);
  }
  return checksum;
}

int main(void) {
  reply = share(sizeof *reply);
  shared = share(BYTES);
  return serve_with_partner();
}
