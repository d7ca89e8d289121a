// What messages.c and the enclaves of echo.c say to each other.
#pragma once

#include <cleave/message.h>

enum { PING, PONG, CALL_PEER, BUFFER_BYTES = 32 << 10 };

// Returns `count` if every answer was right.
static inline uint64_t call(int enclave, uint64_t count) {
  struct cleave_message answer = {0};
  for (uint64_t i = 0; i < count; i++) {
    cleave_send(enclave, PING, answer.word);
    cleave_recv(enclave, PONG, &answer, NULL, 0, CLEAVE_FOREVER);
  }
  return answer.word;
}
