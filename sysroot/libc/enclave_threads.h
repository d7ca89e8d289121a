/* Threads in an enclave. Each is served by one thread of the host's, and runs on its fibers. */
#pragma once

#include "pthread_impl.h"
#include <stdbool.h>

/* These are `entry` in boundary/src/calls/mod.rs. */
enum { NEW_THREAD = 0xffffff, END_THREAD = 0xfffffe, SIGNAL = 0xfffffd, FLUSH = 0xfffffc };
enum { MAIN = 0xfffffb, WORKER = 0xfffffa, RUNTIME_SITE = 0xffffff, BROKEN_PROTOCOL = 3 };

/* Its thread-local variables and its `struct pthread` follow it. The memory is only ever reused
 * for another thread, so a host that ends a thread early cannot make a pointer into it dangle. */
struct thread {
  /* The host's number for it, or 0. */
  size_t name;
  /* The next with a like name, the next that is yet to start, or the next that is free. */
  struct thread *next;
  /* Its name, each fiber that has it, and a handle that can be joined. */
  _Atomic unsigned references;
  void *(*start)(void *);
  void *argument;
  bool may_exit;
  pthread_t pthread;
  void *specific[PTHREAD_KEYS_MAX];
};

static inline struct thread *thread_of(pthread_t handle) { return (void *)handle->map_base; }

/* It has one reference. Returns null if the heap is full. */
hidden struct thread *__new_thread(void);
hidden void __release_thread(struct thread *);
/* Makes it the next to be run by a NEW_THREAD entry, or takes it back if none has. */
hidden void __queue_thread(struct thread *);
hidden bool __unqueue_thread(struct thread *);

hidden _Noreturn void __cleave_run_thread(struct thread *);

typedef void (*constructor)(int, char **, char **);
extern weak hidden const constructor __init_array_start[], __init_array_end[];

/* The enclave runtime, and the program's slice. */
size_t cleave_enclave_receive(unsigned site);
void cleave_enclave_entry(unsigned entry);
void cleave_enclave_lock(void);
void cleave_enclave_unlock(void);
bool cleave_enclave_may_serve(size_t name);
pthread_t cleave_enclave_thread(void);
void cleave_enclave_set_thread(pthread_t);
char *cleave_enclave_stack(size_t *size);
int cleave_enclave_spawn(void);
void cleave_enclave_deliver(size_t signal);
void cleave_enclave_finish_store(void);
char **cleave_enclave_arguments(size_t *count);
char **cleave_enclave_environment(void);
_Noreturn void cleave_enclave_abandon(void);
_Noreturn void cleave_enclave_stop(unsigned reason);
_Noreturn void cleave_enclave_no_thread(void);
_Noreturn void cleave_enclave_wild_jump(void);
