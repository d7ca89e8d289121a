/* What the cloud functions in C share: text for replies and logs, and checked settings. */
#include <cleave/function.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum outcome { SUCCESS, FAILURE };

/* Replies with a short text. Returns the outcome, for the handler to return. */
[[gnu::format(printf, 3, 4)]]
static inline int answer(struct cleave_request *request, enum outcome outcome, const char *format,
                         ...) {
  char text[256];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  cleave_reply(request, text, strlen(text));
  return outcome;
}

/* Waits for the reply of `function`. If the call has failed, tells the client why and returns null.
 */
static inline const void *hear(struct cleave_request *request, const char *function,
                               struct cleave_flow *flow, size_t *size) {
  const void *reply = nullptr;
  if (flow && cleave_await(flow, &reply, size) == 0)
    return reply;
  answer(request, FAILURE, "%s: %s", function,
         errno == EREMOTEIO ? (const char *)reply : strerror(errno));
  return nullptr;
}

/* The host reads it. */
[[gnu::format(printf, 1, 2)]]
static inline void note(const char *format, ...) {
  char text[256];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  cleave_log(text);
}

/* Ends the function if a call has failed. The node then starts it again, from its last commit. */
static inline void or_end(int64_t result, const char *complaint) {
  if (result < 0) {
    note("%s: %s", complaint, strerror(errno));
    abort();
  }
}

/* It ends the function unless the setting is a number from 1 to `most`. */
static inline int count_setting(const char *name, int most) {
  const char *text = cleave_setting(name);
  char *end;
  const long count = strtol(text ? text : "", &end, 10);
  if (count < 1 || count > most || *end) {
    note("the setting `%s` must be from 1 to %d", name, most);
    abort();
  }
  return (int)count;
}
