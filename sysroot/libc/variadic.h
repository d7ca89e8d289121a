#pragma once

#include <stdarg.h>

/* The body of a function like printf. `call` gets its variable arguments as `arguments`. */
#define WITH_ARGUMENTS_AFTER(last, call)                                                           \
  va_list arguments;                                                                               \
  va_start(arguments, last);                                                                       \
  int length = (call);                                                                             \
  va_end(arguments);                                                                               \
  return length
