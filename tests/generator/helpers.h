// The start of every generated program: unannotated code, which it uses at several labels.
#include <assert.h>
#include <cleave.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

struct record {
  uint8_t tag;
  int32_t count;
  double weight;
  uint16_t cells[4];
};

struct node {
  struct node *next;
  uint64_t value;
};

static const uint32_t table[8] = {3, 141, 59, 26535, 8, 979323846, 26, 433};

static uint64_t scramble(uint64_t a, uint64_t b) { return (a ^ a >> 7) * 0x9e3779b1u + b; }

static uint64_t rotate(uint64_t a, uint64_t b) { return a << (b & 63) | a >> (-b & 63); }

static uint64_t digest(const uint32_t *array) {
  uint64_t sum = 0;
  for (int i = 0; i < 8; i++)
    sum = sum * 31 + array[i];
  return sum;
}

static int ascending(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static struct record make_record(uint64_t x) {
  return (struct record){x, x >> 3, (int16_t)x / 4.0, {x, x >> 1, x >> 2, x >> 4}};
}

static struct record blend(struct record record, uint64_t x) {
  record.tag += x;
  record.cells[1] ^= record.cells[2] + x;
  return record;
}

static uint64_t digest_record(const struct record *record) {
  uint64_t head = scramble(record->tag, record->count) + (int64_t)(record->weight * 4);
  return scramble(scramble(head, record->cells[1]), record->cells[2]);
}

static void *allocate(size_t size) {
  void *memory = malloc(size);
  if (!memory)
    abort();
  return memset(memory, 0, size);
}

static void push(struct node **list, uint64_t value) {
  struct node *node = allocate(sizeof *node);
  node->next = *list;
  node->value = value;
  *list = node;
}

static uint64_t pop(struct node **list) {
  struct node *node = *list;
  if (!node)
    return 0;
  uint64_t value = node->value;
  *list = node->next;
  free(node);
  return value;
}

static uint64_t total(const struct node *list) {
  uint64_t sum = 1;
  for (; list; list = list->next)
    sum = scramble(sum, list->value);
  return sum;
}

struct job {
  uint64_t (*entry)(uint64_t);
  uint64_t value;
};

static struct job last_job;

static void *run_job(void *pointer) {
  struct job *job = pointer;
  job->value = job->entry(job->value);
  return NULL;
}

static uint64_t call_back(uint64_t (*entry)(uint64_t), uint64_t value) {
  static uint64_t (*hook)(uint64_t);
  hook = entry;
  return hook(value);
}

static uint64_t call_on_thread(uint64_t (*entry)(uint64_t), uint64_t value) {
  struct job job = {entry, value};
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_job, &job) || pthread_join(thread, NULL))
    abort();
  return job.value;
}

static void run_last_job(void) {
  struct job job = last_job;
  printf("at exit %lx\n", job.entry(job.value));
}

static uint64_t call_at_exit(uint64_t (*entry)(uint64_t), uint64_t value) {
  if (!last_job.entry)
    atexit(run_last_job);
  last_job = (struct job){entry, value};
  return value;
}
