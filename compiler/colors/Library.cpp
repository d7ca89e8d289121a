#include "colors/Library.h"

namespace cleave {
namespace {

using enum LibraryFunction::Trait;

struct Family {
  StringLiteral names;
  LibraryFunction function;
};

constexpr Family families[] = {
    {"memcpy memmove __memcpy_chk __memmove_chk", {"wbnv", PointsIntoFirst | Copies}},
    {"mempcpy __mempcpy_chk", {"wbnv", PointsIntoFirst}},
    {"memset __memset_chk bzero explicit_bzero __explicit_bzero_chk", {"wv", PointsIntoFirst}},
    {"memccpy", {"wrv", PointsIntoFirst}},
    {"bcopy", {"bwn"}},
    {"memcmp bcmp", {"bbn"}},
    {"memchr memrchr", {"bvn", PointsIntoFirst}},
    {"memmem", {"rvbn", PointsIntoFirst}},
    {"strlen strcmp strcasecmp strcoll strspn strcspn strverscmp", {"s"}},
    {"strnlen", {"pn"}},
    {"strncmp strncasecmp", {"ppn"}},
    {"strcpy stpcpy strcat __strcpy_chk __stpcpy_chk __strcat_chk strlcpy strlcat strsep",
     {"wsv", PointsIntoFirst}},
    {"strncpy stpncpy strncat __strncpy_chk __stpncpy_chk __strncat_chk",
     {"wpnv", PointsIntoFirst}},
    {"strchr strrchr strchrnul index rindex", {"sv", PointsIntoFirst}},
    {"strstr strcasestr strpbrk", {"s", PointsIntoFirst}},
    {"strtok_r __strtok_r", {"wsw", PointsIntoFirst}},
    {"strdup", {"s", Allocates}},
    {"strndup", {"pn", Allocates}},
    {"malloc calloc aligned_alloc", {"v", Allocates}},
    {"realloc reallocarray", {"wv", Allocates}},
    {"free posix_memalign rand_r", {"wv"}},
    {"malloc_usable_size", {"r"}},
    {"pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock "
     "pthread_mutex_unlock pthread_mutexattr_init pthread_mutexattr_destroy "
     "pthread_mutexattr_settype pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock "
     "pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock "
     "pthread_rwlock_unlock pthread_spin_init pthread_spin_destroy pthread_spin_lock "
     "pthread_spin_trylock pthread_spin_unlock pthread_cond_init pthread_cond_destroy "
     "pthread_cond_wait pthread_cond_signal pthread_cond_broadcast",
     {"w", Locks}},
    {"cleave_new_key_id", {"wv", OnlyInside | SetsErrno}},
    {"cleave_sealing_key", {"wr", OnlyInside | SetsErrno}},
    {"__cleave_evidence", {"wvr", OnlyInside | SetsErrno}},
    {"cleave_tls_accept", {"wvrv", OnlyInside | SetsErrno}},
    {"cleave_tls_read", {"wwv", OnlyInside | SetsErrno}},
    {"cleave_tls_write", {"wrv", OnlyInside | SetsErrno}},
    {"cleave_tls_close", {"w", OnlyInside}},
    {"cleave_provision", {"vrwv", OnlyInside | SetsErrno}},
    {"cleave_seal cleave_unseal", {"wvrvsrv", OnlyInside | SetsErrno}},
    {"cleave_reseal", {"wvsrv", OnlyInside | SetsErrno}},
    {"cleave_store_open cleave_store_begin cleave_store_commit cleave_store_abort "
     "cleave_store_reseal cleave_store_export cleave_store_destroy cleave_mirror_save "
     "cleave_mirror_restore",
     {"w", OnlyInside | SetsErrno}},
    {"cleave_store_size cleave_store_resize cleave_store_remove cleave_heap_open "
     "cleave_mirror_open",
     {"wsv", OnlyInside | SetsErrno}},
    {"cleave_store_read", {"wswv", OnlyInside | SetsErrno}},
    {"cleave_store_write", {"wsrv", OnlyInside | SetsErrno}},
    {"cleave_heap_alloc cleave_heap_root cleave_mirror_add", {"wwv", OnlyInside | SetsErrno}},
    {"cleave_heap_free cleave_heap_set_root", {"wv", OnlyInside | SetsErrno}},
    {"cleave_heap_read", {"wvwv", OnlyInside | SetsErrno}},
    {"cleave_heap_write", {"wvrv", OnlyInside | SetsErrno}},
    {"cleave_heap_close cleave_mirror_close", {"w", OnlyInside}},
    {"atoi atol atoll atof", {"s"}},
    {"strtol strtoul strtoll strtoull strtoimax strtoumax strtof strtod strtold __isoc23_strtol "
     "__isoc23_strtoul __isoc23_strtoll __isoc23_strtoull",
     {"swv", SetsErrno | PointsIntoFirst}},
    {"sprintf", {"ws"}},
    {"snprintf", {"wvs"}},
    {"__sprintf_chk", {"wvvs"}},
    {"__snprintf_chk", {"wvvvs"}},
    {"vsprintf", {"wsw"}},
    {"vsnprintf", {"wvsw"}},
    {"__vsprintf_chk", {"wvvsw"}},
    {"__vsnprintf_chk", {"wvvvsw"}},
    {"sscanf __isoc99_sscanf __isoc23_sscanf vsscanf __isoc99_vsscanf", {"ssw", SetsErrno}},
    {"qsort", {"wvvc"}},
    {"bsearch", {"rrvvc"}},
    {"isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace "
     "isupper isxdigit tolower toupper toascii __ctype_b_loc __ctype_tolower_loc "
     "__ctype_toupper_loc abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs ffsl ffsll htonl htons "
     "ntohl ntohs __fpclassify __fpclassifyf __fpclassifyl __muldc3 __mulsc3 __divdc3 __divsc3",
     {"v"}},
    {"__mulxc3 __divxc3", {"v"}},
};

/// Each of these also has a float and a long double spelling.
constexpr Family mathFamilies[] = {
    {"acos acosh asin asinh atan2 atanh cos cosh erfc exp exp2 expm1 fdim fmod hypot ilogb ldexp "
     "log log10 log1p log2 logb nextafter pow remainder scalbn scalbln sin sinh sqrt tan tgamma",
     {"v", SetsErrno}},
    {"atan cbrt ceil copysign erf fabs floor fma fmax fmin llrint llround lrint lround nearbyint "
     "rint round tanh trunc cabs carg cexp clog conj cpow csqrt csin ccos ctan",
     {"v"}},
    {"frexp modf sincos", {"vw"}},
    {"remquo", {"vvw"}},
};

const StringMap<const LibraryFunction *> &table() {
  static const auto functions = [] {
    StringMap<const LibraryFunction *> result;
    for (const Family &family : families)
      for (const StringRef name : split(family.names, ' '))
        result[name] = &family.function;
    for (const Family &family : mathFamilies)
      for (const StringRef name : split(family.names, ' '))
        for (const char *suffix : {"", "f", "l"})
          result[(name + suffix).str()] = &family.function;
    return result;
  }();
  return functions;
}

bool isAmong(StringRef name, StringRef names) { return is_contained(split(names, ' '), name); }

bool callsOneOf(const Value &value, StringRef names) {
  const auto *call = dyn_cast<CallBase>(&value);
  const auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
  return callee && callee->isDeclaration() && isAmong(callee->getName(), names);
}

} // namespace

const LibraryFunction *libraryFunction(const Function &function) {
  return function.isDeclaration() ? table().lookup(function.getName()) : nullptr;
}

bool hasHiddenState(StringRef name) {
  return isAmong(name, "strtok rand srand random srandom drand48 srand48 strerror lgamma gmtime "
                       "localtime asctime ctime");
}

bool isFailedAssertion(const Instruction &instruction) {
  return callsOneOf(instruction, "__assert_fail");
}

bool isAbort(const Instruction &instruction) {
  return isFailedAssertion(instruction) || callsOneOf(instruction, "abort llvm.trap");
}

bool leavesProcess(const Instruction &instruction) {
  return callsOneOf(instruction, "_exit _Exit quick_exit fork vfork _Fork daemon execl execle "
                                 "execlp execv execve execvp execvpe fexecve execveat");
}

bool isJumpPoint(const Instruction &instruction) {
  return callsOneOf(instruction, "setjmp _setjmp sigsetjmp __sigsetjmp");
}

bool isErrnoAddress(const Value &value) { return callsOneOf(value, "__errno_location"); }

} // namespace cleave
