/* An enclave that is written by hand. The tests build it twice, as "left" and "right". */
#include "post.h"

#include <ctype.h>
#include <stdatomic.h>

static atomic_uint constructed, workers;

__attribute__((constructor)) static void construct(void) { constructed++; }

static void handle(struct cleave_message message, unsigned char *bytes) {
  int right = cleave_load("right");
  switch (message.id) {
  case INVERT:
    for (size_t i = 0; i < message.size; i++)
      bytes[i] ^= 0xff;
    /* What came from the other enclave goes on to the host. */
    cleave_send_bytes(CLEAVE_HOST, message.sender, bytes, message.size);
    break;
  case PASS_ON:
    cleave_send_bytes(right, INVERT, bytes, message.size);
    break;
  case FLOOD:
    for (uint64_t i = 0; i < message.word; i++)
      cleave_send(CLEAVE_HOST, FLOOD, i);
    break;
  case WAIT: {
    int failed = cleave_recv(CLEAVE_ANY, UNUSED, NULL, NULL, 0, (int64_t)message.word);
    cleave_send(CLEAVE_HOST, WAIT, failed ? (uint64_t)errno : 0);
    break;
  }
  case STATE:
    cleave_send(CLEAVE_HOST, STATE, 100 * constructed + workers);
    break;
  case WHISPER: {
    char text[] = SECRET;
    for (char *letter = text; *letter; letter++)
      *letter = (char)toupper(*letter);
    cleave_send_bytes((int)message.word, HEARD, text, sizeof text);
    cleave_send(CLEAVE_HOST, WHISPER, 0);
    break;
  }
  case HEARD:
    cleave_send(CLEAVE_HOST, HEARD, 1000 * (uint64_t)message.sender + message.size);
    break;
  case SPIN:
    cleave_send(CLEAVE_HOST, SPIN, 0);
    for (;;)
      __asm__ volatile("");
  case CRASH:
    *(volatile int *)message.word = 1; /* the crash */
    break;
  default:
    cleave_send(message.sender, message.id, message.word + 1);
  }
}

void cleave_worker(void) {
  size_t capacity = 0;
  unsigned char *bytes = NULL;
  workers++;
  for (struct cleave_message message;;) {
    if (cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &message, bytes, capacity, CLEAVE_FOREVER) != 0) {
      if (errno != EMSGSIZE)
        break;
      assert(bytes = realloc(bytes, capacity = message.size));
    } else if (message.id == QUIT) {
      break;
    } else {
      handle(message, bytes);
    }
  }
  workers--;
  free(bytes);
}
