// The floor for a call between processes: one cache line there, and another back.
#include "partner.h"

static struct line *reply;

static void prepare(void) {}

static void answer(uint64_t value) { post(reply, value + 1); }

static uint64_t run_case(const char *name, uint64_t count) {
  (void)name;
  uint64_t value = 0;
  for (uint64_t i = 0; i < count; i++) {
    ask(value);
    value = await(reply);
  }
  if (value != count)
    fail("a reply was lost");
  return 0;
}

int main(void) {
  reply = share(sizeof *reply);
  return serve_with_partner();
}
