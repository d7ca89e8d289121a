// Host memory does not point into an enclave from the start either.
#include <cleave.h>

static int color(blue) secret = 1;
int *alias = &secret; // error

int main(void) { return alias == NULL; } // may be named
