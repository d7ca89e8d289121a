// Round trips of explicit messages: from the host to an enclave, or from one enclave to another.
#include "echo.h"
#include "worker.h"

static int first, second;

static uint64_t run_case(const char *name, uint64_t count) {
  static unsigned char buffer[BUFFER_BYTES];
  struct cleave_message answer;
  if (strcmp(name, "host") == 0)
    return call(second, count);
  if (strcmp(name, "buffer") == 0) {
    uint64_t checksum = 0;
    for (uint64_t i = 0; i < count; i++) {
      buffer[BUFFER_BYTES - 1] = (unsigned char)i;
      cleave_send_bytes(second, PING, buffer, sizeof buffer);
      cleave_recv(second, PONG, &answer, NULL, 0, CLEAVE_FOREVER);
      checksum += answer.word;
    }
    return checksum;
  }
  cleave_send(first, CALL_PEER, count);
  cleave_recv(first, PONG, &answer, NULL, 0, CLEAVE_FOREVER);
  return answer.word;
}

int main(void) {
  first = cleave_load("first");
  second = cleave_load("second");
  if (cleave_add_worker(first) < 0 || cleave_add_worker(second) < 0)
    fail("cannot start the workers");
  return serve(NULL);
}
