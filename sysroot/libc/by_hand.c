/* The entries of an enclave that is written by hand. */
#include "enclave_threads.h"
#include <unistd.h>

void cleave_worker(void);

/* The image builder makes this `cleave_enclave_entry`. */
void cleave_by_hand_entry(unsigned entry) {
  enum { FRESH, LOADING, LOADED };
  static volatile int state;
  static char *no_arguments[1];
  if (entry == WORKER && state == LOADED)
    return cleave_worker();
  if (entry != MAIN || a_cas(&state, FRESH, LOADING) != FRESH)
    cleave_enclave_stop(BROKEN_PROTOCOL);
  for (const constructor *next = __init_array_start; next != __init_array_end; next++)
    (*next)(0, no_arguments, __environ);
  a_store(&state, LOADED);
}
