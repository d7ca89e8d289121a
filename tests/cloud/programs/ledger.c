/* A function with state. Each `add` appends a line, so one that took effect twice would show. */
#include "replies.h"
#include <cleave/store.h>
#include <pthread.h>
#include <stdlib.h>

static struct cleave_store *store;

static HANDLER(add) {
  FILE *file = fopen("lines", "a");
  fprintf(file, "%s\n", (const char *)request->body);
  long size = ftell(file);
  fclose(file);
  return say(request, "%ld", size);
}

static HANDLER(lines) {
  char *text = malloc(CLEAVE_MAX_MESSAGE);
  ssize_t size = cleave_store_read(store, "lines", text, CLEAVE_MAX_MESSAGE, 0);
  cleave_reply(request, text, size < 0 ? 0 : size);
  free(text);
  return 0;
}

/* It cannot keep a change without its receipt. */
static HANDLER(commit_and_crash) {
  add(request, NULL);
  cleave_log(cleave_store_commit(store) ? error_name() : "committed");
  abort();
}

static void *destroy_store(void *unused) {
  cleave_log(cleave_store_destroy(store) ? error_name() : "destroyed");
  return NULL;
}

/* First in the handler's transaction, and then after it. */
static HANDLER(destroy) {
  pthread_t thread;
  destroy_store(NULL);
  return pthread_create(&thread, NULL, destroy_store, NULL) || pthread_detach(thread);
}

/* TO TYPE BODY: adds the body, has another do so, and then takes its time. */
static HANDLER(forward) {
  struct order order = parse(request->body);
  add(request, NULL);
  pass_on(request, cleave_ask(order.to, order.type, order.rest, strlen(order.rest)));
  cleave_log("forwarded");
  pause_for(atoi(cleave_setting("pause") ? cleave_setting("pause") : "0"));
  return 0;
}

void cleave_function_init(void) {
  cleave_store_open(&store);
  ON(add), ON(lines), ON(commit_and_crash), ON(forward), ON(destroy);
}
