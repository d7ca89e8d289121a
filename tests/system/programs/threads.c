// Threads that lock, wait, spin, time out and end in each way.
#define _GNU_SOURCE
#include "show.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 300 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t done;
static _Thread_local _Alignas(64) long own = 100;
static atomic_int destroyed, raised;
static long total;
static int is_told;

static void destroy(void *value) { destroyed += (int)(long)value; }

static void *work(void *number) {
  pthread_setspecific(key, number);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < ROUNDS; i++) {
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&lock);
    long before = total;
    errno = (int)(long)number;
    sched_yield();
    total = before + errno;
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&lock);
    own += (long)number;
  }
  if ((long)number % 2)
    pthread_exit((void *)own);
  return (void *)(own + (long)&own % 64);
}

static void *tell(void *unused) {
  raised = 1;
  usleep(20000);
  pthread_mutex_lock(&plain);
  is_told = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&plain);
  sem_post(&done);
  return unused;
}

static int wait_for(long milliseconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  long nanoseconds = deadline.tv_nsec + milliseconds * 1000000;
  deadline =
      (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  int error = 0;
  pthread_mutex_lock(&plain);
  while (!is_told && !error)
    error = pthread_cond_timedwait(&changed, &plain, &deadline);
  pthread_mutex_unlock(&plain);
  return error;
}

static void *outlive(void *first) {
  pthread_join((pthread_t)first, NULL);
  printf("after the first thread");
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_key_create(&key, destroy);
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int batch = 0; batch < 3; batch++) {
    for (long i = 0; i < THREADS; i++)
      pthread_create(&threads[i], NULL, work, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++) {
      void *result;
      SHOW(pthread_join(threads[i], &result) + (long)result);
    }
  }
  printf("%ld %d %ld\n", total, destroyed, own);

  SHOW(wait_for(30));
  sem_init(&done, 0, 0);
  SHOW(pthread_create(threads, NULL, tell, NULL) + pthread_detach(threads[0]));
  while (!raised) {
  }
  SHOW(wait_for(1000000));
  SHOW(sem_wait(&done));
  pthread_create(threads, NULL, outlive, (void *)pthread_self());
  pthread_exit(NULL);
}
