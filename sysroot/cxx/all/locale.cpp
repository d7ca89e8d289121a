// libstdc++ reads the character tables straight out of a locale, where glibc has them and musl has
// nothing. So the image builder has it call these, which know only the "C" locale.
#include <cctype>
#include <cerrno>
#include <clocale>
#include <cstring>

extern "C" {

locale_t __wrap___newlocale(int, const char *name, locale_t) {
  if (std::strcmp(name, "C") != 0 && std::strcmp(name, "POSIX") != 0) {
    errno = ENOENT;
    return nullptr;
  }
  // musl reads only the first members. Null ones mean "C".
  static __locale_struct classic{.__locales = {},
                                 .__ctype_b = *__ctype_b_loc(),
                                 .__ctype_tolower = *__ctype_tolower_loc(),
                                 .__ctype_toupper = *__ctype_toupper_loc(),
                                 .__names = {}};
  return &classic;
}

locale_t __wrap___duplocale(locale_t classic) { return classic; }

void __wrap___freelocale(locale_t) {}
}
