/* The one entry of a program built with --whole. */
#include "enclave_threads.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void (*constructor)(int, char **, char **);
extern weak hidden const constructor __init_array_start[], __init_array_end[];

int main(int, char **, char **);

bool __cleave_is_library = false;

static void *run(void *unused) {
  size_t count;
  char **arguments = cleave_enclave_arguments(&count);
  __progname_full = count > 0 ? arguments[0] : "";
  char *slash = strrchr(__progname_full, '/');
  __progname = slash ? slash + 1 : __progname_full;
  for (const constructor *next = __init_array_start; next != __init_array_end; next++)
    (*next)((int)count, arguments, __environ);
  exit(main((int)count, arguments, __environ));
}

/* The image builder makes this `cleave_enclave_entry`. */
void cleave_whole_entry(unsigned entry) {
  static bool has_started;
  if (entry != MAIN || has_started)
    cleave_enclave_stop(BROKEN_PROTOCOL);
  has_started = true;
  struct thread *thread = thread_of(__pthread_self());
  thread->start = run;
  thread->pthread->detach_state = DT_JOINABLE;
  thread->references++;
  __cleave_run_thread(thread);
}
