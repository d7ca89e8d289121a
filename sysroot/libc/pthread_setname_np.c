/* Fibers have no names for a debugger to show. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <string.h>

int pthread_setname_np(pthread_t thread, const char *name) {
  return strlen(name) > 15 ? ERANGE : 0;
}
