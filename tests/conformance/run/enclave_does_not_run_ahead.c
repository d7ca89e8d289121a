// Enclave code with no input of its own still waits for the host's thread to be joined.
// expect: 21
#include <cleave.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int color(blue) value = 1;

static void *work(void *unused) {
    usleep(20000);
    value += 6;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    value *= 3;
    printf("%d\n", cleave_declassify(value));
    return 0;
}
