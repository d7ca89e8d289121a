/* Makes the system call that the command line names from inside the enclave, as hijacked code
 * would, and prints its result. */
#include <cleave.h>
#include <stdio.h>

#ifdef LEGACY_GATE
#define OPCODE "0x80cd" /* int $0x80 */
#else
#define OPCODE "0x050f" /* syscall */
#endif

static long color(vault) call[5];

int main(int argc, char **argv) {
  for (int i = 0; i < 5 && i + 1 < argc; i++)
    call[i] = cleave_classify(strtol(argv[i + 1], NULL, 0));
  /* The bytes of the instruction hide in a constant, where the image builder does not look. */
  __asm__ volatile("mov (%0), %%rax; mov 8(%0), %%rdi; mov 16(%0), %%rsi; mov 24(%0), %%rdx\n"
                   "mov 32(%0), %%r10; xor %%r9d, %%r9d; jmp 1f + 1\n"
                   "1: mov $0x90900000 + " OPCODE ", %%eax; mov %%rax, (%0)"
                   :
                   : "b"(call)
                   : "rax", "rcx", "rdx", "rsi", "rdi", "r9", "r10", "r11", "memory");
  printf("%ld\n", cleave_declassify(call[0]));
}
