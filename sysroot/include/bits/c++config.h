/* Every header of libstdc++ includes this one first. */
#pragma GCC system_header

/* libstdc++ would add assertions at -O0 alone, and verdicts must not depend on -O. */
#if defined(__CLEAVE__) && !defined(_GLIBCXX_ASSERTIONS) && !defined(_GLIBCXX_NO_ASSERTIONS)
#define _GLIBCXX_NO_ASSERTIONS
#endif

#include_next <bits/c++config.h>

/* The checker must see all of std::string's code, which is otherwise in the library. */
#ifdef __CLEAVE__
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
