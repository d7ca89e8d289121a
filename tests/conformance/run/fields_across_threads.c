// Threads reuse each other's addresses, and none sees another's twin.
#include <cleave.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct job { int id; long color(blue) total; };

static void *work(void *argument) {
    struct job *mine = argument;
    for (int i = 0; i < 3000; i++) {
        struct job *scratch = calloc(1, sizeof *scratch);
        scratch->total += 1;
        scratch = realloc(scratch, 300 * sizeof *scratch);
        mine->total += scratch->total;
        free(scratch);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    struct job jobs[4] = {0};
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, &jobs[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++) printf("%ld\n", cleave_declassify(jobs[i].total));
    return 0;
}
