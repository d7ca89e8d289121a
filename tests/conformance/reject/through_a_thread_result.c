// A thread's start function is an entry, and returns to the host.
#include <cleave.h>
#include <pthread.h>
#include <stdint.h>

static int color(blue) secret = 1;

static void *work(void *unused) {
    (void)unused;
    return (void *)(intptr_t)secret; // error
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
