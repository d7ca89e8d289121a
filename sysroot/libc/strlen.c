#include "scan.h"

DISPATCH(size_t, strlen, (const char *text), (text), scan((const byte *)text, 0, false, SIZE_MAX))
