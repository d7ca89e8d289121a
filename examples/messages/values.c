/* Keeps contents by slot. Only the other enclave can name a slot. */
#include "protocol.h"

/* The last slot takes what has no other, and is always empty. */
static struct {
  size_t size;
  char bytes[MOST_BYTES];
} slots[SLOTS + 1];

void cleave_worker(void) {
  int keys = cleave_load("keys");
  struct cleave_message order, contents;
  while (cleave_recv(keys, CLEAVE_ANY, &order, NULL, 0, CLEAVE_FOREVER) == 0) {
    size_t slot = order.word;
    if (order.id == FETCH) {
      cleave_send_bytes(CLEAVE_HOST, CONTENTS, slots[slot].bytes, slots[slot].size);
      continue;
    }
    if (cleave_recv(CLEAVE_HOST, CONTENTS, &contents, slots[slot].bytes, MOST_BYTES,
                    CLEAVE_FOREVER) != 0)
      return;
    slots[slot].size = slot < SLOTS ? contents.size : 0;
    cleave_send(CLEAVE_HOST, STORED, slot < SLOTS);
  }
}
