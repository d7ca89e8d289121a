#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>

// Prints a call with its result, and with its errno if it has failed.
#define SHOW(call)                                                                                 \
  do {                                                                                             \
    long shown = (long)(call);                                                                     \
    printf("%s = %ld, %d\n", #call, shown, shown < 0 ? errno : 0);                                 \
  } while (0)
