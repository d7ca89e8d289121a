/* glibc's checked formatting. `room` is the size of the destination. `level` asks glibc to refuse
 * %n in writable formats, which it learns from /proc; an enclave cannot, and ignores it. */
#define _GNU_SOURCE
#include "variadic.h"

#include <stdio.h>
#include <stdlib.h>

int __vsnprintf_chk(char *to, size_t size, int level, size_t room, const char *format,
                    va_list arguments) {
  if (size > room)
    abort();
  return vsnprintf(to, size, format, arguments);
}

int __vsprintf_chk(char *to, int level, size_t room, const char *format, va_list arguments) {
  /* An unknown `room` is SIZE_MAX, and musl refuses sizes over INT_MAX. */
  int length = vsnprintf(to, room < __INT_MAX__ ? room : __INT_MAX__, format, arguments);
  if (length >= 0 && (size_t)length >= room)
    abort();
  return length;
}

int __vasprintf_chk(char **to, int level, const char *format, va_list arguments) {
  return vasprintf(to, format, arguments);
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, __vsnprintf_chk(to, size, level, room, format, arguments));
}

int __sprintf_chk(char *to, int level, size_t room, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, __vsprintf_chk(to, level, room, format, arguments));
}

int __asprintf_chk(char **to, int level, const char *format, ...) {
  WITH_ARGUMENTS_AFTER(format, vasprintf(to, format, arguments));
}
