// Each host thread has its own copy, which its callbacks share.
#include <cleave.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local int color(blue) mine = 5;

static int compare(const void *left, const void *right) { mine++; return left < right; }

static void *work(void *argument) {
    mine += cleave_classify((int)(intptr_t)argument);
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    return (void *)(intptr_t)cleave_declassify(mine);
}

int main(void) {
    mine = 100;
    for (intptr_t i = 0; i < 4; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, work, (void *)i);
        pthread_join(thread, &result);
        printf("%d\n", (int)(intptr_t)result);
    }
    return cleave_declassify(mine);
}
