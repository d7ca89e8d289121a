#include <cleave.h>
#include <setjmp.h>

static jmp_buf recover;
static int color(blue) secret;

int main(void) {
    if (setjmp(recover)) return 1;
    if (secret) longjmp(recover, 1); // error
    return 0; // may be named
} // may be named
