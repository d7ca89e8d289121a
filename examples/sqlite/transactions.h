#include <stdint.h>

/* A checksum of all that a terminal would have shown. */
extern uint64_t shown;

/* What it does depends only on its number. Returns whether it has committed a change. */
int transact(long long which);
