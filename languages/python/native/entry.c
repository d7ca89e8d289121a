/* The enclave's one entry. The two worlds are copies of world.c, under these names. */
#include "script.h"

cleave_world cleave_python_public, cleave_python_secret;

void cleave_enclave_entry(unsigned entry) {
  cleave_script_run(entry, cleave_python_public, cleave_python_secret);
}
