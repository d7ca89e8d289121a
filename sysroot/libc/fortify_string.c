/* What glibc's headers call under _FORTIFY_SOURCE. `room` is the size of the destination. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

static size_t fitting(size_t size, size_t room) {
  if (size > room)
    abort();
  return size;
}

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room) {
  return memcpy(to, from, fitting(size, room));
}

void *__mempcpy_chk(void *to, const void *from, size_t size, size_t room) {
  return mempcpy(to, from, fitting(size, room));
}

void *__memmove_chk(void *to, const void *from, size_t size, size_t room) {
  return memmove(to, from, fitting(size, room));
}

void *__memset_chk(void *to, int byte, size_t size, size_t room) {
  return memset(to, byte, fitting(size, room));
}

void __explicit_bzero_chk(void *to, size_t size, size_t room) {
  explicit_bzero(to, fitting(size, room));
}

char *__strcpy_chk(char *to, const char *from, size_t room) {
  return memcpy(to, from, fitting(strlen(from) + 1, room));
}

char *__stpcpy_chk(char *to, const char *from, size_t room) {
  return (char *)mempcpy(to, from, fitting(strlen(from) + 1, room)) - 1;
}

char *__strncpy_chk(char *to, const char *from, size_t size, size_t room) {
  return strncpy(to, from, fitting(size, room));
}

char *__stpncpy_chk(char *to, const char *from, size_t size, size_t room) {
  return stpncpy(to, from, fitting(size, room));
}

char *__strncat_chk(char *to, const char *from, size_t limit, size_t room) {
  fitting(strnlen(to, room) + strnlen(from, limit) + 1, room);
  return strncat(to, from, limit);
}

char *__strcat_chk(char *to, const char *from, size_t room) {
  return __strncat_chk(to, from, strlen(from), room);
}
