// Updates that never wait are all seen, in lock order, once their threads are joined.
// expect: same
#include <cleave.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static unsigned color(blue) private = 1;
static unsigned public = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *argument) {
    unsigned salt = (unsigned)(uintptr_t)argument;
    for (int i = 0; i < 3000; i++) {
        pthread_mutex_lock(&lock);
        private = private * 31 + cleave_classify(salt);
        public = public * 31 + salt;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    puts(cleave_declassify(private) == public ? "same" : "different");
    return 0;
}
