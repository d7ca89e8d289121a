/* The string functions are written once, on 32-byte vectors, and compiled twice: for AVX2, and for
 * any x86-64, where each vector is two registers. musl's own go a byte or a word at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VECTOR ((size_t)32)
#define PAGE ((size_t)4096)
#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

typedef unsigned char byte;
typedef byte vector __attribute__((ext_vector_type(VECTOR), aligned(1), may_alias));
typedef bool lanes __attribute__((ext_vector_type(VECTOR)));

/* Set by the enclave runtime, since an enclave cannot run cpuid. */
extern __attribute__((visibility("hidden"))) bool __cleave_has_avx2;

/* Defines `name` as `body`, an expression of its parameters, in both instruction sets. */
#define DISPATCH(type, name, parameters, arguments, body)                                          \
  __attribute__((target("avx2"), noinline, aligned(32))) static type name##_avx2 parameters {      \
    return (type)(body);                                                                           \
  }                                                                                                \
  __attribute__((noinline, minsize)) static type name##_sse2 parameters { return (type)(body); }   \
  type name parameters {                                                                           \
    return LIKELY(__cleave_has_avx2) ? name##_avx2 arguments : name##_sse2 arguments;              \
  }

INLINE vector load(const byte *at) { return *(const vector *)at; }

INLINE void store(byte *at, vector value) { *(vector *)at = value; }

INLINE vector least(vector a, vector b) { return __builtin_elementwise_min(a, b); }

/* All ones in each byte where `a` and `b` agree. */
INLINE vector same(vector a, vector b) { return (vector)(a == b); }

/* Bit i is set if byte i of a comparison's result is. */
INLINE uint32_t bits(vector comparison) {
  return __builtin_bit_cast(uint32_t, __builtin_convertvector(comparison >= 0x80, lanes));
}

INLINE uint32_t zeros(vector value) { return bits(same(value, 0)); }

INLINE size_t first(uint32_t set) { return (size_t)__builtin_ctz(set); }

/* How far `at` is past a multiple of `unit`. */
INLINE size_t past(const void *at, size_t unit) { return (uintptr_t)at % unit; }

/* Reading beyond an object is harmless as long as the read stays in a page that the object has. */
INLINE bool stays_in_page(const byte *at, size_t size) { return past(at, PAGE) <= PAGE - size; }
