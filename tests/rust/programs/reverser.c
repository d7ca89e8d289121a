// An enclave that answers a word with its double, and a buffer with its reverse.
#include <cleave/message.h>

void cleave_worker(void) {
  static unsigned char in[1 << 18], out[sizeof in];
  struct cleave_message m;
  while (cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &m, in, sizeof in, CLEAVE_FOREVER) == 0) {
    for (size_t at = 0; at < m.size; at++)
      out[at] = in[m.size - 1 - at];
    if (m.size)
      cleave_send_bytes(m.sender, m.id, out, m.size);
    else
      cleave_send(m.sender, m.id, 2 * m.word);
  }
}
