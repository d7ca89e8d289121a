/* Replaces musl's header of this name. System call N becomes a call of __cleave_syscall_N in the
 * enclave runtime, which returns a negated errno on failure, as the kernel does. So the linker
 * knows which calls a program can reach. */
typedef long __cleave_call(long, long, long, long, long, long);

/* No runtime defines it: a call whose number is not known at the link cannot be allowed there. */
__cleave_call __cleave_syscall_any;

#define __CLEAVE_INLINE static inline __attribute__((always_inline))

__CLEAVE_INLINE long __syscall6(long n, long a, long b, long c, long d, long e, long f) {
  __cleave_call *call = __cleave_syscall_any;
  if (__builtin_constant_p(n))
    __asm__("mov __cleave_syscall_%c1@GOTPCREL(%%rip), %0" : "=r"(call) : "i"(n));
  return call(a, b, c, d, e, f);
}

__CLEAVE_INLINE long __syscall5(long n, long a, long b, long c, long d, long e) {
  return __syscall6(n, a, b, c, d, e, 0);
}

__CLEAVE_INLINE long __syscall4(long n, long a, long b, long c, long d) {
  return __syscall6(n, a, b, c, d, 0, 0);
}

__CLEAVE_INLINE long __syscall3(long n, long a, long b, long c) {
  return __syscall6(n, a, b, c, 0, 0, 0);
}

__CLEAVE_INLINE long __syscall2(long n, long a, long b) { return __syscall6(n, a, b, 0, 0, 0, 0); }

__CLEAVE_INLINE long __syscall1(long n, long a) { return __syscall6(n, a, 0, 0, 0, 0, 0); }

__CLEAVE_INLINE long __syscall0(long n) { return __syscall6(n, 0, 0, 0, 0, 0, 0); }

/* On x86-64 a 64-bit argument is one word, and IPC commands carry no version flag. */
#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64 0
