/* musl builds strcpy and strcat on this. */
#include <string.h>

char *__stpcpy(char *to, const char *from) {
  size_t length = strlen(from);
  return (char *)memcpy(to, from, length + 1) + length;
}

weak_alias(__stpcpy, stpcpy);
