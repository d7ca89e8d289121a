// Arguments, constructors, memory, random bytes, clocks, signals and the processor's features.
#define _GNU_SOURCE
#include "show.h"

#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096 };

static volatile sig_atomic_t caught;

__attribute__((constructor)) static void before(void) { puts("constructor"); }
__attribute__((destructor)) static void after(void) { puts("destructor"); }
static void at_exit(void) { puts("exit handler"); }
static void catch(int signal) { caught += signal; }

static void memory(void) {
  char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(pages, 7, 4 * PAGE);
  SHOW(madvise(pages, PAGE, MADV_DONTNEED) + pages[0] + pages[PAGE] + (long)pages % PAGE);
  pages = mremap(pages, 4 * PAGE, 4000 * PAGE, MREMAP_MAYMOVE);
  SHOW(pages[3 * PAGE] + pages[3999 * PAGE]);
  SHOW(munmap(pages, PAGE) + pages[PAGE] + munmap(pages + PAGE, 3999 * PAGE));
  // Together these are far more than the heap.
  for (int i = 0; i < 100; i++)
    SHOW(munmap(mmap(NULL, 16 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 16 << 20));
}

static void signals(void) {
  struct sigaction action = {.sa_handler = catch}, old;
  SHOW(sigaction(SIGUSR1, &action, NULL) + sigaction(SIGALRM, &action, NULL));
  SHOW(sigaction(SIGUSR1, NULL, &old) + (old.sa_handler == catch));
  SHOW(sigaction(SIGKILL, &action, NULL));
  SHOW(raise(SIGUSR1));
  SHOW(caught);

  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  SHOW(kill(getpid(), SIGUSR1) + caught);
  int signal = 0;
  SHOW(sigwait(&set, &signal) + signal);

  struct timespec left;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200000}}, NULL);
  SHOW(nanosleep(&(struct timespec){100, 0}, &left));
  SHOW(caught + (left.tv_sec > 50));
  caught = 0;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000}}, NULL);
  while (!caught) {
  }
}

int main(int count, char **arguments) {
  atexit(at_exit);
  for (int option; (option = getopt(count, arguments, "ab:")) != -1;)
    printf("option %c %s\n", option, option == 'b' ? optarg : "");
  for (int i = optind; i < count; i++)
    printf("[%s]\n", arguments[i]);
  memory();
  signals();

  static jmp_buf point;
  if (setjmp(point) == 0)
    longjmp(point, 1);

  long one = 0, other = 0;
  SHOW(syscall(SYS_getrandom, &one, sizeof one, 0));
  SHOW(fread(&other, sizeof other, 1, fopen("/dev/urandom", "r")) + (one && other && one != other));

  struct timeval now;
  struct utsname names;
  struct rlimit limit;
  SHOW(gettimeofday(&now, NULL) + (labs(now.tv_sec - time(NULL)) < 60));
  SHOW(uname(&names) + getrlimit(RLIMIT_NOFILE, &limit));
  printf("%s %lu %d %ld\n", names.release, limit.rlim_cur, getuid(), sysconf(_SC_PAGESIZE));

  unsigned a, b, c, d;
  SHOW(__get_cpuid(1, &a, &b, &c, &d) + c);
  SHOW(__get_cpuid_count(7, 0, &a, &b, &c, &d) + b);
  exit(3);
}
