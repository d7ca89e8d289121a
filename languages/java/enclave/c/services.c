/* The functions that Guest.java declares, beyond the runtime's own. */
#include "guest.h"

#include <cleave/attest.h>
#include <cleave/seal.h>
#include <errno.h>
#include <string.h>

enum { PIECE = 16384 };

/* Its thread's messages pass through here, since the collector moves Java's arrays. */
static _Thread_local _Alignas(64) char window[PIECE];

char *cleave_java_window(void) { return window; }

int cleave_java_transfer(int size, bool is_scalar, bool awaits) {
  if (is_scalar)
    cleave_enclave_send_scalars(window, (size_t)size / sizeof(long));
  else if (size > 0)
    cleave_enclave_send_piece(window, (size_t)size);
  return awaits ? (int)cleave_enclave_receive_piece(window, sizeof window) : 0;
}

void cleave_java_explain(const char *text) { cleave_enclave_explain(text, strlen(text)); }

void cleave_java_report_uncaught(void) {
  cleave_java_explain("a thread has ended with an exception, which stays inside");
}

/* The virtual machine's log comes in parts, and is shown by lines. */
void cleave_java_log(const char *text, size_t size) {
  static _Thread_local char line[200];
  static _Thread_local size_t length;
  for (size_t i = 0; i < size && cleave_enclave_is_debug(); i++) {
    if (text[i] != '\n')
      line[length++] = text[i];
    if (text[i] == '\n' || length == sizeof line) {
      cleave_enclave_explain(line, length);
      length = 0;
    }
  }
}

static long outcome(ssize_t size) { return size < 0 ? -errno : size; }

long cleave_java_seal(void *blob, size_t room, const void *secret, size_t size, const char *label) {
  return outcome(cleave_seal(blob, room, secret, size, label, NULL, 0));
}

long cleave_java_unseal(void *secret, size_t room, const void *blob, size_t size,
                        const char *label) {
  return outcome(cleave_unseal(secret, room, blob, size, label, NULL, 0));
}

long cleave_java_evidence(void *evidence, size_t room, const unsigned char *data) {
  return outcome(__cleave_evidence(evidence, room, data));
}
