/* With glibc's headers the plain name is the GNU function, and POSIX's is __xpg_strerror_r. */
#include <errno.h>
#include <stddef.h>

/* musl's <string.h> declares the POSIX function under the plain name. */
char *strerror(int code);
size_t strlcpy(char *to, const char *from, size_t size);

char *strerror_r(int code, char *buffer, size_t size) { return strerror(code); }

int __xpg_strerror_r(int code, char *buffer, size_t size) {
  return strlcpy(buffer, strerror(code), size) < size ? 0 : ERANGE;
}
