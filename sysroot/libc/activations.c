/* Gives each activation the thread-local state of the host thread that it runs for. The lists here
 * are under the runtime's lock. */
#include "enclave_threads.h"
#include "stdio_impl.h"
#include <elf.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHAINS = 256, LARGEST_ID = 0x1fffffff };

extern hidden const Elf64_Ehdr __ehdr_start;

/* Only an image that uses these streams has them. */

static FILE *volatile no_stream;
weak_alias(no_stream, __stdin_used);
weak_alias(no_stream, __stdout_used);
weak_alias(no_stream, __stderr_used);

static void nothing(void) {}
weak_alias(nothing, __pthread_tsd_run_dtors);
weak_alias(nothing, cleave_flush_guest);
static bool is_library = true;
weak_alias(is_library, __cleave_is_library);

static struct tls_module variables;
static struct thread *named[CHAINS], *queued, *unused;
static pthread_t anyone;

static void find_variables(void) {
  const char *image = (const char *)&__ehdr_start;
  const Elf64_Phdr *headers = (const void *)(image + __ehdr_start.e_phoff);
  variables.align = 1;
  for (const Elf64_Phdr *it = headers; it < headers + __ehdr_start.e_phnum; it++)
    if (it->p_type == PT_TLS) {
      variables.image = (void *)(image + it->p_vaddr);
      variables.len = it->p_filesz;
      variables.align = it->p_align;
      /* They end at the thread pointer, which is aligned. */
      variables.size = it->p_memsz + (-(it->p_vaddr + it->p_memsz) & (it->p_align - 1));
    }
  if (variables.align < _Alignof(struct pthread))
    variables.align = _Alignof(struct pthread);
}

static struct thread *new_thread(void) {
  static int last_id = 1;
  size_t size = sizeof(struct thread) + variables.size + variables.align + sizeof(struct pthread);
  struct thread *thread = unused ? unused : malloc(size);
  if (!thread)
    return NULL;
  unused = unused ? unused->next : NULL;
  /* A recycled block keeps its id, which locks know their owner by. */
  int id = thread->pthread ? thread->pthread->tid : (last_id = last_id % LARGEST_ID + 1);
  /* This fiber may still have the block that is recycled. */
  uintptr_t canary = __pthread_self()->canary;
  memset(thread, 0, size);

  uintptr_t end = (uintptr_t)(thread + 1) + variables.size;
  pthread_t self = (pthread_t)(end + (-end & (variables.align - 1)));
  memcpy((char *)self - variables.size, variables.image, variables.len);
  self->self = self;
  self->canary = canary;
  self->tid = id;
  self->detach_state = DT_DETACHED;
  self->map_base = (void *)thread;
  self->tsd = thread->specific;
  self->robust_list.head = &self->robust_list.head;
  self->locale = &libc.global_locale;
  self->prev = anyone ? anyone : self;
  self->next = anyone ? anyone->next : self;
  self->prev->next = self->next->prev = anyone = self;
  thread->pthread = self;
  thread->references = 1;
  return thread;
}

static void release(struct thread *thread) {
  if (--thread->references > 0)
    return;
  pthread_t self = thread->pthread;
  self->prev->next = self->next;
  self->next->prev = self->prev;
  anyone = self->next == self ? NULL : self->next;
  thread->next = unused;
  unused = thread;
}

static struct thread **link_to(struct thread **link, const struct thread *thread) {
  while (*link && *link != thread)
    link = &(*link)->next;
  return link;
}

static bool unqueue(struct thread *thread) {
  struct thread **link = link_to(&queued, thread);
  if (!*link)
    return false;
  *link = thread->next;
  return true;
}

/* musl holds this while it goes through all threads. */
void __tl_lock(void) { cleave_enclave_lock(); }
void __tl_unlock(void) { cleave_enclave_unlock(); }

struct thread *__new_thread(void) {
  cleave_enclave_lock();
  struct thread *thread = new_thread();
  cleave_enclave_unlock();
  return thread;
}

void __release_thread(struct thread *thread) {
  cleave_enclave_lock();
  release(thread);
  cleave_enclave_unlock();
}

void __queue_thread(struct thread *thread) {
  cleave_enclave_lock();
  *link_to(&queued, NULL) = thread;
  cleave_enclave_unlock();
}

bool __unqueue_thread(struct thread *thread) {
  cleave_enclave_lock();
  bool was_queued = unqueue(thread);
  cleave_enclave_unlock();
  return was_queued;
}

static struct thread **link_named(size_t name) {
  struct thread **link = &named[name % CHAINS];
  while (*link && (*link)->name != name)
    link = &(*link)->next;
  return link;
}

static struct thread *take_thread(unsigned entry, size_t name) {
  pthread_t last = cleave_enclave_thread();
  if (!cleave_enclave_may_serve(name))
    cleave_enclave_stop(BROKEN_PROTOCOL);
  if (last && thread_of(last)->name == name && entry != NEW_THREAD)
    return thread_of(last);
  /* A thread's destructors wait for its last fiber, so the host cannot run them under another. */
  if (last && thread_of(last)->references == 1)
    __pthread_tsd_run_dtors();
  cleave_enclave_lock();
  if (last)
    release(thread_of(last));
  struct thread **link = link_named(name);
  if (entry == NEW_THREAD && (*link || !queued))
    cleave_enclave_stop(BROKEN_PROTOCOL);
  if (!*link) {
    struct thread *thread = entry == NEW_THREAD ? queued : new_thread();
    if (!thread)
      cleave_enclave_no_thread();
    unqueue(thread);
    thread->name = name;
    thread->next = NULL;
    *link = thread;
  }
  struct thread *thread = *link;
  thread->references++;
  cleave_enclave_set_thread(thread->pthread);
  cleave_enclave_unlock();
  return thread;
}

static void end_thread(struct thread *thread) {
  cleave_enclave_lock();
  *link_named(thread->name) = thread->next;
  thread->name = 0;
  release(thread);
  cleave_enclave_unlock();
  if (thread->references == 1)
    __pthread_tsd_run_dtors();
}

/* Other threads may come at any time, so streams are locked from the start. */
static void prepare_library(void) {
  static size_t no_auxiliary_values[1];
  libc.auxv = no_auxiliary_values;
  libc.page_size = 4096;
  libc.can_do_threads = libc.threaded = libc.need_locks = 1;
  /* musl takes its locks only while it counts more than one thread. */
  libc.threads_minus_1 = 1;
  find_variables();
}

static void prepare_streams(void) {
  FILE *streams[] = {__stdin_used, __stdout_used, __stderr_used};
  for (size_t i = 0; i < sizeof streams / sizeof *streams; i++)
    if (streams[i])
      streams[i]->lock = 0;
  /* The host prints there too, and the order must hold. */
  if (__stdout_used && __cleave_is_library)
    __stdout_used->buf_size = 0;
}

void cleave_activation_with_threads(unsigned entry) {
  static _Atomic enum { FRESH, STARTING, STARTED } state;
  size_t name = cleave_enclave_receive(RUNTIME_SITE);
  size_t argument = entry >= WORKER ? cleave_enclave_receive(RUNTIME_SITE) : 0;
  cleave_enclave_lock();
  bool is_first = state == FRESH;
  if (is_first) {
    state = STARTING;
    prepare_library();
    prepare_streams();
  }
  cleave_enclave_unlock();
  struct thread *thread = take_thread(entry, name);
  if (is_first) {
    __environ = cleave_enclave_environment();
    state = STARTED;
  }
  while (state != STARTED)
    sched_yield();
  errno = 0;

  switch (entry) {
  case NEW_THREAD:
    __cleave_run_thread(thread);
  case END_THREAD:
    return end_thread(thread);
  case SIGNAL:
    return cleave_enclave_deliver(argument);
  case FLUSH:
    cleave_flush_guest();
    fflush(NULL);
    return cleave_enclave_finish_store();
  default:
    return cleave_enclave_entry(entry);
  }
}

void __cleave_run_thread(struct thread *thread) {
  pthread_t self = thread->pthread;
  self->stack = cleave_enclave_stack(&self->stack_size);
  self->stack = (char *)self->stack + self->stack_size;
  thread->may_exit = true;
  pthread_exit(thread->start(thread->argument));
}

/* A thread that the host began has frames there, which this could not end. */
void __pthread_exit(void *result) {
  pthread_t self = __pthread_self();
  if (!thread_of(self)->may_exit)
    abort();
  __pthread_tsd_run_dtors();
  self->result = result;
  a_store(&self->detach_state, DT_EXITED);
  __wake(&self->detach_state, -1, 1);
  cleave_enclave_abandon();
}

weak_alias(__pthread_exit, pthread_exit);
