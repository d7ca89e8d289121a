// A cloud function that answers each request with its body.
#include <cleave/function.h>

static int echo(struct cleave_request *request, void *) {
  return cleave_reply(request, request->body, request->size);
}

void cleave_function_init(void) { cleave_on("echo", echo, nullptr); }
