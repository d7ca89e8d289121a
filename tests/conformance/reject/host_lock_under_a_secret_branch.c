#include <cleave.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t color(blue) inside = PTHREAD_MUTEX_INITIALIZER;
static int color(blue) secret;

int main(void) {
    int status = 0;
    if (secret) pthread_mutex_lock(&lock); // error
    if (secret) status = pthread_mutex_trylock(&inside);
    printf("%d\n", status); // error
    return 0;
}
