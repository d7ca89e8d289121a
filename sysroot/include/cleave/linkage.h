/* Brackets the functions of the other headers. In C++ they have C's names, and throw nothing. */
#ifndef CLEAVE_LINKAGE_H
#define CLEAVE_LINKAGE_H

#if !defined(__cplusplus)
#define __CLEAVE_BEGIN_FUNCTIONS
#define __CLEAVE_END_FUNCTIONS
#elif defined(__CLEAVE__)
#define __CLEAVE_BEGIN_FUNCTIONS                                                                   \
  extern "C" {                                                                                     \
  _Pragma("clang attribute push(__attribute__((__nothrow__)), apply_to = hasType(functionType))")
#define __CLEAVE_END_FUNCTIONS                                                                     \
  _Pragma("clang attribute pop")                                                                   \
  }
#else
#define __CLEAVE_BEGIN_FUNCTIONS extern "C" {
#define __CLEAVE_END_FUNCTIONS }
#endif

#endif
