/* With glibc's headers the plain name is the GNU function, which never changes its argument.
 * musl's own, the POSIX one, keeps the name __xpg_basename. */
#include <string.h>

char *basename(const char *path) {
  const char *slash = strrchr(path, '/');
  return (char *)(slash ? slash + 1 : path);
}
