// An enclave that is written by hand. It answers each message, and on request makes calls itself.
#include "echo.h"

void cleave_worker(void) {
  struct cleave_message message;
  static unsigned char buffer[BUFFER_BYTES];
  while (cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &message, buffer, sizeof buffer, CLEAVE_FOREVER) == 0)
    if (message.id == CALL_PEER)
      cleave_send(message.sender, PONG, call(cleave_load("second"), message.word));
    else
      cleave_send(message.sender, PONG, message.size ? buffer[message.size - 1] : message.word + 1);
}
