/* Turns names into slots, and tells the other enclave directly. */
#include "protocol.h"

#include <string.h>

static struct name {
  size_t size;
  char bytes[MOST_BYTES];
} names[SLOTS];
static size_t count;

static size_t slot_of(const struct name *name, int may_add) {
  for (size_t slot = 0; slot < count; slot++)
    if (memcmp(&names[slot], name, sizeof *name) == 0)
      return slot;
  if (!may_add || count == SLOTS)
    return SLOTS;
  names[count] = *name;
  return count++;
}

void cleave_worker(void) {
  int values = cleave_load("values");
  for (;;) {
    struct cleave_message request;
    struct name name = {0};
    /* It fails when the worker is removed, or if the host sends a name that is too long. */
    if (cleave_recv(CLEAVE_HOST, CLEAVE_ANY, &request, name.bytes, MOST_BYTES, CLEAVE_FOREVER) != 0)
      return;
    name.size = request.size;
    cleave_send(values, request.id == PUT ? STORE : FETCH, slot_of(&name, request.id == PUT));
  }
}
