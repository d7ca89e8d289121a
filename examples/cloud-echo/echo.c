/* Replies with what it is sent, and signs that with its instance's number. */
#include <cleave/function.h>
#include <stdio.h>

static int echo(struct cleave_request *request, [[maybe_unused]] void *context) {
  char signature[32];
  int length = snprintf(signature, sizeof signature, " (echo/%d)", cleave_instance());
  cleave_reply(request, request->body, request->size);
  return cleave_reply(request, signature, length);
}

void cleave_function_init(void) { cleave_on("echo", echo, NULL); }

void cleave_function_start(void) { cleave_log("ready to echo"); }
