#include "colors/Library.h"

#include "support/Origins.h"

#include <llvm/Support/Regex.h>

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
    {"__cxa_allocate_exception", {"v", Allocates}},
    {"__cxa_free_exception __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort", {"w"}},
    {"__cxa_throw", {"wvc", OfExceptions}},
    {"__cxa_begin_catch __cxa_get_exception_ptr __cxa_end_catch __cxa_rethrow __cxa_bad_cast "
     "__cxa_bad_typeid",
     {"w", OfExceptions}},
    {"__dynamic_cast", {"rv", PointsIntoFirst}},
};

#define STANDARD_EXCEPTION                                                                         \
  "St[0-9]+(exception|(logic|runtime|domain|length|range|overflow|underflow)_error|out_of_range|"  \
  "invalid_argument|bad_(cast|typeid|function_call|weak_ptr))"

/// Those of the C++ library that are not in its headers, by patterns for their symbols.
constexpr Family mangledFamilies[] = {
    {"^_Zn[wa]m(St11align_val_t)?(RKSt9nothrow_t)?$", {"v", Allocates}},
    {"^_Zd[la]Pvm?(St11align_val_t)?(RKSt9nothrow_t)?$", {"wv"}},
    {"^_ZSt18_Rb_tree_(in|de)crement", {"r", PointsIntoFirst}},
    {"^_ZSt2[89]_Rb_tree_|^_ZNSt8__detail15_List_node_base", {"w"}},
    {"^_ZSt11_Hash_bytes", {"bnv"}},
    {"^_ZNKSt8__detail20_Prime_rehash_policy", {"wv"}},
    {"^_ZNSt19_Sp_make_shared_tag5_S_eq", {"v"}},
    {"^_ZSt8to_charsPcS_|^_ZSt10from_charsPKcS0_", {"w", PointsIntoFirst}},
    {"^_ZN" STANDARD_EXCEPTION "(C[12]|D[012]|aS)E(v|PKc|RKS_|RKNSt7__cxx1112basic_string)",
     {"wr"}},
    {"^_ZN" STANDARD_EXCEPTION "(C[12]|aS)EOS_", {"w"}},
    {"^_ZNK" STANDARD_EXCEPTION "4whatEv", {"r"}},
    {"^_ZSt[0-9]+__throw_(out_of_range|invalid_argument|bad_function_call|bad_cast|"
     "(runtime|domain|range|overflow|underflow)_error)",
     {"v", OfExceptions}},
};

const LibraryFunction *mangledFunction(StringRef symbol) {
  static StringMap<const LibraryFunction *> known;
  const auto [entry, isNew] = known.try_emplace(symbol);
  for (const Family &family : mangledFamilies)
    if (isNew && Regex(family.names).match(symbol))
      entry->second = &family.function;
  return entry->second;
}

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
  const StringRef name = function.getName();
  if (!function.isDeclaration())
    return nullptr;
  return name.starts_with("_Z") ? mangledFunction(name) : table().lookup(name);
}

const LibraryFunction *libraryFunction(const CallBase &call) {
  // Rust's locks are made of these.
  static constexpr LibraryFunction futex{"vwvvr", Locks | SetsErrno};
  constexpr uint64_t futexNumber = 202;
  const Function *callee = call.getCalledFunction();
  if (!callsOneOf(call, "syscall") || isC(*call.getFunction()))
    return callee ? libraryFunction(*callee) : nullptr;
  const auto *number = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return number && number->equalsInt(futexNumber) ? &futex : nullptr;
}

bool isStandardConstant(const GlobalVariable &global) {
  static const Regex symbols("^_ZT[IS]|^_ZTVN10__cxxabiv1|^_ZTV" STANDARD_EXCEPTION "$|"
                             "^_ZSt7nothrow$");
  return global.isDeclarationForLinker() && symbols.match(global.getName());
}

bool hasHiddenState(StringRef name) {
  return isAmong(name, "strtok rand srand random srandom drand48 srand48 strerror lgamma gmtime "
                       "localtime asctime ctime");
}

bool isFailedAssertion(const Instruction &instruction) {
  return callsOneOf(instruction, "__assert_fail");
}

bool isAbort(const Instruction &instruction) {
  return isFailedAssertion(instruction) ||
         callsOneOf(instruction, "abort llvm.trap llvm.ubsantrap");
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
