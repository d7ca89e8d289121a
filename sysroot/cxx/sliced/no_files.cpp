// Any stream brings every facet of the locale, and two of those look for message catalogs and time
// zones. The image builder has them find none, so that formatting needs no files.
#include <cstddef>

extern "C" const unsigned char *__cleave_cxx_no_file(const char *, size_t *) { return nullptr; }
