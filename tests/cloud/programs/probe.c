/* A function without state, whose handlers each try one part of the API. Bodies are words of text.
 */
#include "replies.h"
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int running, most_running, ended_sessions, beats;

static HANDLER(echo) { return cleave_reply(request, request->body, request->size); }

static HANDLER(fail) { return say(request, "as asked"), 1; }

static HANDLER(crash) { abort(); }

static HANDLER(who) { return say(request, "%s to %d", request->caller, cleave_instance()); }

static HANDLER(setting) {
  const char *value = cleave_setting(request->body);
  return say(request, "%s", value ? value : "none");
}

static HANDLER(zeros) {
  size_t size = strtoul(request->body, NULL, 10);
  void *bytes = calloc(size, 1);
  cleave_reply(request, bytes, size);
  free(bytes);
  return 0;
}

/* Blocks as a library would, and says how many have done so at once. */
static HANDLER(nap) {
  most_running = ++running > most_running ? running : most_running;
  usleep(1000 * atoi(request->body));
  running--;
  return say(request, "%d", most_running);
}

static void *twice(void *number) { return (void *)(2 * (intptr_t)number); }

static HANDLER(thread) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, twice, (void *)(intptr_t)atoi(request->body));
  pthread_join(thread, &result);
  return say(request, "%d", (int)(intptr_t)result);
}

/* TO TYPE BODY */
static HANDLER(relay) {
  struct order order = parse(request->body);
  return pass_on(request, cleave_ask(order.to, order.type, order.rest, strlen(order.rest)));
}

/* The same, with the body as its key. */
static HANDLER(once) {
  struct order order = parse(request->body);
  const char *body = order.rest;
  return pass_on(request, cleave_ask_once(body, order.to, order.type, body, strlen(body)));
}

/* TO TYPE COUNT BODY: makes them all at once, and gives a line for each. */
static HANDLER(flood) {
  struct order order = parse(request->body);
  char *body;
  long count = strtol(order.rest, &body, 10);
  body += *body == ' ';
  struct cleave_flow **flows = calloc(count, sizeof *flows);
  for (long i = 0; i < count; i++)
    flows[i] = cleave_ask(order.to, order.type, body, strlen(body));
  for (long i = 0; i < count; i++)
    pass_on(request, flows[i]), say(request, "\n");
  free(flows);
  return 0;
}

/* TO TYPE COUNT SIZE: how many requests of that size come back as they went. */
static HANDLER(bulk) {
  struct order order = parse(request->body);
  char *rest;
  long count = strtol(order.rest, &rest, 10), size = atol(rest), intact = 0;
  unsigned char *bytes = malloc(size + count);
  for (long i = 0; i < size + count; i++)
    bytes[i] = i * 2654435761u >> 13;
  struct cleave_flow **flows = calloc(count, sizeof *flows);
  for (long i = 0; i < count; i++)
    flows[i] = cleave_ask(order.to, order.type, bytes + i, size);
  for (long i = 0; i < count; i++) {
    const void *reply;
    size_t length;
    if (cleave_await(flows[i], &reply, &length))
      return say(request, "%s", error_name());
    intact +=
        length == (size_t)size && !memcmp(reply, bytes + i, size) && (uintptr_t)reply % 16 == 0;
    cleave_flow_free(flows[i]);
  }
  free(flows), free(bytes);
  return say(request, "%ld", intact);
}

static void end_session(void *state) { ended_sessions++, free(state); }

/* Counts within a session. The earlier a request, the longer it waits. */
static HANDLER(step) {
  int *steps = cleave_session_state(request);
  if (!steps && cleave_set_session_state(request, steps = calloc(1, sizeof *steps), end_session))
    return say(request, "%s", error_name());
  int step = *steps + 1;
  pause_for(step < 4 ? 20 - 5 * step : 0);
  return say(request, "%d@%d", *steps = step, cleave_instance());
}

static HANDLER(ended) { return say(request, "%d", ended_sessions); }

/* TO TYPE...: each type is a request of one session, and "wait" waits for those before it. */
static HANDLER(converse) {
  char *place, *words = strdup(request->body);
  struct cleave_session *session = cleave_session_open(strtok_r(words, " ", &place));
  struct cleave_flow *flows[16];
  int asked = 0, taken = 0;
  for (char *type; (type = strtok_r(NULL, " ", &place));)
    if (strcmp(type, "wait"))
      flows[asked++] = cleave_session_ask(session, type, "", 0);
    else
      for (; taken < asked; taken++)
        pass_on(request, flows[taken]), say(request, " ");
  cleave_session_close(session);
  free(words);
  return 0;
}

static struct cleave_session *held;

/* TO: one more step in a session that outlasts this request. */
static HANDLER(hold) {
  held = held ? held : cleave_session_open(request->body);
  return pass_on(request, cleave_session_ask(held, "step", "", 0));
}

static void beat(void *amount) { beats += (int)(intptr_t)amount; }

static bool has_beaten(void *context) { return *(volatile int *)&beats % 100 >= 3; }

static HANDLER(timers) {
  beats = 0;
  int64_t once = cleave_after(0, beat, (void *)100), never = cleave_after(50, beat, (void *)1000);
  int cancelled = cleave_cancel(never);
  int64_t repeated = cleave_every(5, beat, (void *)1);
  cleave_wait_until(has_beaten, NULL);
  cleave_cancel(repeated);
  pause_for(100);
  int again = cleave_cancel(once);
  return say(request, "%d %d %d %s", beats, cancelled, again, error_name());
}

void cleave_function_init(void) {
  ON(echo), ON(fail), ON(crash), ON(who), ON(setting), ON(zeros), ON(nap), ON(thread), ON(relay);
  ON(once);
  ON(flood), ON(bulk), ON(step), ON(ended), ON(converse), ON(hold), ON(timers);
  cleave_on("hidden", echo, NULL);
  cleave_log(cleave_ask("anyone", "echo", "", 0) ? "init has called" : "init");
  if (cleave_setting("crash"))
    abort();
}

void cleave_function_start(void) { cleave_log("start \033[31m"); }

void cleave_function_stop(void) { cleave_log("stop"); }
