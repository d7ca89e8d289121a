// Under -fexceptions, pthread_exit runs a clean-up that uses a secret.
#include <cleave.h>
#include <pthread.h>
#include <stdio.h>

static int color(vault) total = 1;

static void add(int *amount) { total += cleave_classify(*amount); }

static void *work(void *result) {
  int amount __attribute__((cleanup(add))) = 4;
  total *= 2;
  pthread_exit(result);
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  printf("%d\n", cleave_declassify(total));
}
