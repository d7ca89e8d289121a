// The least that a program with an enclave can do: one call, and its reply.
#include <cleave.h>

static int color(vault) count;

int main(void) { return cleave_declassify(count++); }
