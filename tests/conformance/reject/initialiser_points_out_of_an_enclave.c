// Enclave memory does not point at the host from the start either.
#include <cleave.h>

int visible;
static int color(blue) *target = &visible; // error

int main(void) { return cleave_declassify(*target); } // may be named
