/* Replaces musl's header of this name: each system call becomes a call into the enclave runtime,
 * which returns a negated errno on failure, as the kernel does. */
long __cleave_syscall(long n, long a, long b, long c, long d, long e, long f);

static inline long __syscall0(long n) { return __cleave_syscall(n, 0, 0, 0, 0, 0, 0); }

static inline long __syscall1(long n, long a) { return __cleave_syscall(n, a, 0, 0, 0, 0, 0); }

static inline long __syscall2(long n, long a, long b) {
  return __cleave_syscall(n, a, b, 0, 0, 0, 0);
}

static inline long __syscall3(long n, long a, long b, long c) {
  return __cleave_syscall(n, a, b, c, 0, 0, 0);
}

static inline long __syscall4(long n, long a, long b, long c, long d) {
  return __cleave_syscall(n, a, b, c, d, 0, 0);
}

static inline long __syscall5(long n, long a, long b, long c, long d, long e) {
  return __cleave_syscall(n, a, b, c, d, e, 0);
}

static inline long __syscall6(long n, long a, long b, long c, long d, long e, long f) {
  return __cleave_syscall(n, a, b, c, d, e, f);
}

/* On x86-64 a 64-bit argument is one word, and IPC commands carry no version flag. */
#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64 0
