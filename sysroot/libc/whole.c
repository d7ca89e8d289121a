/* The one entry of a program built with --whole. */
#include "enclave_threads.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
  static volatile int has_started;
  if (entry != MAIN || a_swap(&has_started, 1))
    cleave_enclave_stop(BROKEN_PROTOCOL);
  struct thread *thread = thread_of(__pthread_self());
  thread->start = run;
  thread->pthread->detach_state = DT_JOINABLE;
  thread->references++;
  __cleave_run_thread(thread);
}
