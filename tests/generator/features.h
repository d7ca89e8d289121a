// This follows helpers.h in every generated program: colored fields, threads, jumps and signals.
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>

enum { ACCOUNTS = 4, WORKERS = 3 };

struct account {
  uint64_t host_part;
  uint64_t color(blue) blue_part;
  char gap;
  uint64_t color(red) red_part;
};

static struct account accounts[ACCOUNTS] = {{1, 2, 0, 3}, [2] = {.red_part = 9}};
static struct account *ledger;

static struct account doubled(struct account account) {
  account.host_part *= 2;
  account.blue_part *= 2;
  account.red_part *= 2;
  return account;
}

static void move_bytes(void *to, const void *from, size_t size) { memmove(to, from, size); }

// Swaps an account with the one in the ledger, which has moved meanwhile.
static void file_away(struct account *account, size_t room) {
  ledger = ledger ? realloc(ledger, (1 + room) * sizeof *ledger) : calloc(1, sizeof *ledger);
  if (!ledger)
    abort();
  struct account before = *ledger;
  *ledger = *account;
  *account = before;
}

static uint64_t sum_of(int count, ...) {
  va_list rest;
  va_start(rest, count);
  uint64_t sum = 0;
  for (int i = 0; i < count; i++)
    sum = sum * 7 + va_arg(rest, uint64_t);
  va_end(rest);
  return sum;
}

static uint64_t swap_bytes(uint64_t x) {
  __asm__("bswap %0" : "+r"(x));
  return x;
}

static uint64_t in_lanes(uint64_t x) {
  typedef uint32_t lanes __attribute__((vector_size(16)));
  lanes mixed = (lanes){x, x >> 8, x >> 16, x >> 24} * (lanes){3, 5, 7, 9};
  return mixed[0] ^ (uint64_t)mixed[1] << 9 ^ mixed[2] ^ mixed[3];
}

static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t color(blue) blue_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t host_tally;
static volatile uint64_t color(blue) blue_tally;
static _Atomic uint64_t color(red) red_tally;

// The order of these additions does not show.
static void *add_to_tallies(void *amount) {
  for (int i = 0; i < 3; i++) {
    pthread_mutex_lock(&blue_lock);
    blue_tally += cleave_classify((uint64_t)amount);
    pthread_mutex_unlock(&blue_lock);
    red_tally += cleave_classify((uint64_t)amount);
    pthread_mutex_lock(&host_lock);
    host_tally += (uint64_t)amount;
    pthread_mutex_unlock(&host_lock);
  }
  return NULL;
}

static void add_in_parallel(uint64_t amount) {
  pthread_t workers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    if (pthread_create(&workers[i], NULL, add_to_tallies, (void *)(amount + i)))
      abort();
  for (int i = 0; i < WORKERS; i++)
    pthread_join(workers[i], NULL);
}

static void maybe_jump(jmp_buf point, uint64_t choice) {
  blue_tally = blue_tally * 3 + 1;
  if (choice % 3)
    longjmp(point, 1);
  red_tally += 5;
}

static uint64_t call_and_jump(uint64_t (*entry)(uint64_t), uint64_t value) {
  jmp_buf point;
  volatile uint64_t result = 0;
  if (setjmp(point)) {
    red_tally ^= 77;
    return result + 1;
  }
  result = call_back(entry, value);
  maybe_jump(point, value);
  return result;
}

static struct job *volatile signalled_job;

static void handle(int number) { run_job(signalled_job); }

static uint64_t call_in_handler(uint64_t (*entry)(uint64_t), uint64_t value) {
  struct job job = {entry, value};
  signalled_job = &job;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_NODEFER}, NULL);
  raise(SIGUSR1);
  return ((volatile struct job *)&job)->value;
}

static void show_features(void) {
  for (int i = 0; i < ACCOUNTS; i++)
    printf("account %lx %lx %lx\n", accounts[i].host_part, cleave_declassify(accounts[i].blue_part),
           cleave_declassify(accounts[i].red_part));
  printf("tallies %lx %lx %lx\n", host_tally, cleave_declassify(blue_tally),
         cleave_declassify(atomic_load(&red_tally)));
}
