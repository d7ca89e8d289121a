// Round trips of 1 KiB each way, as explicit messages. With -DINSIDE it is the enclave.
#include <cleave/message.h>

enum { BYTES = 1024 };

static uint64_t buffer[BYTES / sizeof(uint64_t)];

#ifdef INSIDE
void cleave_worker(void) {
  while (cleave_recv(CLEAVE_HOST, 0, NULL, buffer, BYTES, CLEAVE_FOREVER) == 0)
    cleave_send_bytes(CLEAVE_HOST, 0, buffer, BYTES);
}
#else
#include "worker.h"

static int enclave;

static uint64_t run_case(const char *, uint64_t count) {
  static uint64_t reply[BYTES / sizeof(uint64_t)];
  for (uint64_t i = 0; i < count; i++) {
    buffer[0] = i;
    cleave_send_bytes(enclave, 0, buffer, BYTES);
    if (cleave_recv(enclave, 0, NULL, reply, BYTES, CLEAVE_FOREVER) || reply[0] != i)
      fail("the enclave gave the wrong answer");
  }
  return count;
}

int main(void) {
  enclave = cleave_load("echo");
  if (cleave_add_worker(enclave) < 0)
    fail("cannot start the worker");
  return serve(NULL);
}
#endif
