/* A signal handler runs on a fiber of its own, so a jump out of it must not happen. */
#include "enclave_threads.h"
#include <setjmp.h>

enum { STACK_POINTER = 6 };

_Noreturn void __resume_at(jmp_buf point, int value);

void longjmp(jmp_buf point, int value) {
  size_t size;
  uintptr_t bottom = (uintptr_t)cleave_enclave_stack(&size);
  if (point->__jb[STACK_POINTER] - bottom > size)
    cleave_enclave_wild_jump();
  __resume_at(point, value);
}

weak_alias(longjmp, _longjmp);
weak_alias(longjmp, __longjmp_chk);
