/* musl builds strchr and strcspn on this. */
#include "scan.h"

DISPATCH(char *, __strchrnul, (const char *text, int wanted), (text, wanted),
         text + scan((const byte *)text, (byte)wanted, true, SIZE_MAX))

char *strchrnul(const char *text, int wanted) __attribute__((weak, alias("__strchrnul")));
