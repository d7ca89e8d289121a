#include <cleave.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

static atomic_int color(blue) turn;
static atomic_long color(blue) total;
static long host_total;

static void *work(void *argument) {
    int me = cleave_classify((int)(intptr_t)argument);
    for (int i = 0; i < 200; i++) {
        while (atomic_load(&turn) != me) {}
        host_total++;
        atomic_fetch_add(&total, me + 1);
        atomic_store(&turn, (me + 1) % 3);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[3];
    for (intptr_t i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    printf("%ld %ld\n", cleave_declassify(atomic_load(&total)), host_total);
    return 0;
}
