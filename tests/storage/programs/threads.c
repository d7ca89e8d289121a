/* Threads add to two counters: one under `flock`, and one in transactions of which some are undone.
 */
#include <cleave/store.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 100 };

static struct cleave_store *store;

static long add_to(int file, long amount) {
  long count = 0;
  pread(file, &count, sizeof count, 0);
  count += amount;
  sched_yield();
  pwrite(file, &count, sizeof count, 0);
  return count;
}

static int counter(const char *name) { return open(name, O_RDWR | O_CREAT, 0600); }

static void *work(void *unused) {
  const int locked = counter("locked"), atomic = counter("atomic");
  for (int round = 0; round < ROUNDS; round++) {
    flock(locked, LOCK_EX);
    add_to(locked, 1);
    flock(locked, LOCK_UN);
    cleave_store_begin(store);
    add_to(atomic, 1);
    fsync(atomic);
    (round % 2 ? cleave_store_commit : cleave_store_abort)(store);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  cleave_store_open(&store);
  for (int next = 0; next < THREADS; next++)
    pthread_create(&threads[next], NULL, work, NULL);
  for (int next = 0; next < THREADS; next++)
    pthread_join(threads[next], NULL);
  printf("%ld %ld\n", add_to(counter("locked"), 0), add_to(counter("atomic"), 0));
}
