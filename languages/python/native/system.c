/* A world's own copy of each C function that would ask the host, or share state with the other
 * world. CPython may use no others but those in imports.txt. */
#define _GNU_SOURCE
#include "script.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define ALIASES(target, ...)                                                                       \
  __asm__(".irp name, " #__VA_ARGS__ "\n.globl \\name\n.set \\name, " #target "\n.endr")

[[gnu::used]] static long refuse(void) {
  errno = ENOSYS;
  return -1;
}

[[gnu::used]] static long give_zero(void) {
  errno = ENOSYS;
  return 0;
}

[[gnu::used]] static int succeed(void) { return 0; }

[[gnu::used]] static void give_up(void) { cleave_script_stop(CLEAVE_RUNTIME_FAILED, 0, 0); }

[[gnu::used]] static void *no_stream;

ALIASES(refuse, __sysconf, __uflow, clock, clock_getres, clock_nanosleep, clock_settime, close,
        fclose, fcntl64, feof, ferror, fflush, fileno, fprintf, fputc, fputs, fstat64, ftell,
        ftruncate64, getc, getpid, getrusage, gettimeofday, ioctl, lseek64, mprotect, open64,
        printf, pthread_create, pthread_getcpuclockid, pthread_join, putc, puts, raise, read,
        readlink, rewind, setenv, setvbuf, sigaction, sigaltstack, sigemptyset, stat64, syscall,
        times, ungetc, unsetenv, vfprintf, write);
ALIASES(give_zero, confstr, dlerror, dlopen, dlsym, fdopen, fgets, fopen64, fread, fwrite,
        getauxval, getcwd, getenv, isatty);
/* There is one thread. */
ALIASES(succeed, clearerr, flockfile, funlockfile, perror, pthread_attr_destroy, pthread_attr_init,
        pthread_attr_setscope, pthread_attr_setstacksize, pthread_cond_destroy, pthread_cond_init,
        pthread_cond_signal, pthread_condattr_init, pthread_condattr_setclock, pthread_detach,
        pthread_key_delete, pthread_mutex_destroy, pthread_mutex_init, pthread_mutex_lock,
        pthread_mutex_unlock, sem_destroy, tzset);
ALIASES(give_up, abort, exit, pthread_cond_timedwait, pthread_cond_wait, pthread_exit);
ALIASES(no_stream, stderr, stdin, stdout);

pthread_t pthread_self(void) { return 1; }

static const void *specifics[4];

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
  static pthread_key_t next;
  *key = next;
  return next++ < sizeof specifics / sizeof *specifics ? 0 : EAGAIN;
}

void *pthread_getspecific(pthread_key_t key) { return (void *)specifics[key]; }

int pthread_setspecific(pthread_key_t key, const void *value) {
  specifics[key] = value;
  return 0;
}

int sem_init(sem_t *semaphore, int is_shared, unsigned count) {
  semaphore->__align = count;
  return 0;
}

int sem_post(sem_t *semaphore) {
  semaphore->__align++;
  return 0;
}

/* No other thread could end a wait. */
static int take(sem_t *semaphore, int failure) {
  if (semaphore->__align == 0) {
    errno = failure;
    return -1;
  }
  semaphore->__align--;
  return 0;
}

int sem_trywait(sem_t *semaphore) { return take(semaphore, EAGAIN); }

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *limit) {
  return take(semaphore, ETIMEDOUT);
}

int sem_wait(sem_t *semaphore) {
  if (take(semaphore, EDEADLK) < 0)
    give_up();
  return 0;
}

enum { NANOSECONDS = 1000000000 };

int clock_gettime(clockid_t clock, struct timespec *now) {
  uint64_t time = clock == CLOCK_REALTIME ? cleave_script_time() : cleave_script_steady_time();
  *now = (struct timespec){(time_t)(time / NANOSECONDS), (long)(time % NANOSECONDS)};
  return 0;
}

time_t time(time_t *copy) {
  time_t now = (time_t)(cleave_script_time() / NANOSECONDS);
  return copy ? *copy = now : now;
}

struct tm *localtime_r(const time_t *time, struct tm *parts) { return gmtime_r(time, parts); }
time_t mktime(struct tm *parts) { return timegm(parts); }
char *setlocale(int category, const char *name) { return "C"; }
char *nl_langinfo(nl_item item) { return item == CODESET ? "UTF-8" : ""; }
long sysconf(int name) { return name == _SC_CLK_TCK ? 100 : refuse(); }

/* It seeds the hashes of strings, so the worlds must get the same. Neither `os.urandom` nor
 * `random` uses it. This is SplitMix64. */
ssize_t getrandom(void *start, size_t size, unsigned flags) {
  static uint64_t count;
  for (size_t i = 0; i < size; i++) {
    uint64_t mixed = cleave_script_seed() + ++count * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    ((uint8_t *)start)[i] = (uint8_t)(mixed ^ mixed >> 31);
  }
  return (ssize_t)size;
}

/* Only arenas and chunks of frames are mapped, and neither needs whole pages. */
void *mmap64(void *place, size_t size, int protection, int flags, int file, off64_t offset) {
  void *block = malloc(size);
  return block ? block : MAP_FAILED;
}

int munmap(void *block, size_t size) {
  free(block);
  return 0;
}
