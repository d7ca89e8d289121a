/* What the functions of these tests share. */
#include <cleave/function.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define HANDLER(name) int name(struct cleave_request *request, void *context)
#define ON(name) cleave_on(#name, name, NULL)

static inline int say(struct cleave_request *request, const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return cleave_reply(request, text, strlen(text));
}

static inline const char *error_name(void) {
#define NAME(name) errno == name ? #name
  return NAME(EPERM)
      : NAME(ENOSYS)
      : NAME(EREMOTEIO)
      : NAME(EMSGSIZE)
      : NAME(EAGAIN)
      : NAME(EEXIST)
      : NAME(ECONNRESET)
      : NAME(ETIMEDOUT) : NAME(ENOTCONN) : NAME(ENOENT) : NAME(EINVAL) : NAME(EBUSY) : "other";
}

/* Replies with a flow's reply, after the name of its error if it has one. */
static inline int pass_on(struct cleave_request *request, struct cleave_flow *flow) {
  const void *reply;
  size_t size;
  if (cleave_await(flow, &reply, &size))
    say(request, size ? "%s " : "%s", error_name());
  cleave_reply(request, reply, size);
  cleave_flow_free(flow);
  return 0;
}

static inline void pause_for(int milliseconds) {
  struct cleave_flow *delay = cleave_delay(milliseconds);
  cleave_await(delay, NULL, NULL);
  cleave_flow_free(delay);
}

struct order {
  char to[80], type[80];
  const char *rest;
};

static inline struct order parse(const char *text) {
  struct order order = {};
  int used = 0;
  sscanf(text, "%79s %79s %n", order.to, order.type, &used);
  order.rest = text + used;
  return order;
}
