// A colored lock and condition variable also order the host's memory, and their status is public.
#include <cleave.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct queue { int items[4], count; pthread_mutex_t color(blue) lock; };
static struct queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t color(blue) changed = PTHREAD_COND_INITIALIZER;

static void *produce(void *unused) {
    for (int i = 1; i <= 300; i++) {
        if (pthread_mutex_lock(&queue.lock) != 0) exit(1);
        while (queue.count == 4) pthread_cond_wait(&changed, &queue.lock);
        queue.items[queue.count++] = i;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&queue.lock);
    }
    return unused;
}

int main(void) {
    pthread_t threads[2];
    long sum = 0;
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, produce, NULL);
    for (int i = 0; i < 600; i++) {
        pthread_mutex_lock(&queue.lock);
        while (queue.count == 0) pthread_cond_wait(&changed, &queue.lock);
        sum += queue.items[--queue.count];
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&queue.lock);
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    pthread_mutex_lock(&queue.lock);
    printf("%ld %d\n", sum, pthread_mutex_trylock(&queue.lock));
    return 0;
}
