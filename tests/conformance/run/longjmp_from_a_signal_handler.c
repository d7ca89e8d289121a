#include <cleave.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf recover;
static volatile int color(blue) steps;

static void handle(int number) { steps += 10; siglongjmp(recover, number); }

int main(void) {
    signal(SIGUSR1, handle);
    for (volatile int i = 0; i < 50; i++)
        if (sigsetjmp(recover, 1) == 0) {
            steps++;
            raise(SIGUSR1);
            steps += 1000;
        }
    printf("%d\n", cleave_declassify(steps));
    return 0;
}
