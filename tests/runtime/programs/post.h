/* What post_host.c and the enclaves of post_worker.c say to each other. */
#pragma once

#define _GNU_SOURCE
#include <assert.h>
#include <cleave/message.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A worker takes each id in turn. Ids from ECHO up come back with the word raised by one. */
enum { INVERT, PASS_ON, FLOOD, WAIT, STATE, WHISPER, HEARD, SPIN, CRASH, QUIT, UNUSED, ECHO = 100 };

#define SECRET "for enclaves only"

static inline struct cleave_message take(int from, int id) {
  struct cleave_message message;
  assert(cleave_recv(from, id, &message, NULL, 0, CLEAVE_FOREVER) == 0);
  return message;
}
