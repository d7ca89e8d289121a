/* How the threads of a Java enclave begin and end. Each has one line to the host, on one fiber. */
#define _GNU_SOURCE
#include "guest.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE = 1, LEAST_JAVA_HEAP = 8 << 20, LACKS_CPU_FEATURES = 23 };

/* The objects that the builder has made, which are copied into the Java heap. */
extern const char cleave_java_constants[], cleave_java_constants_end[];

/* Native Image's `graal_create_isolate_params_t`, as far as its version 4 goes. */
struct isolate_options {
  int version;
  size_t reserved_bytes;
  const char *auxiliary_image;
  size_t auxiliary_bytes;
  int count;
  char **arguments;
  int protection_key;
  bool ignores_unknown, exits_on_error, is_for_compiling;
};

/* Native Image defines these three, and EnclaveEdge.java the last. */
int graal_create_isolate(struct isolate_options *, void **isolate, void **thread);
int graal_attach_thread(void *isolate, void **thread);
int graal_detach_thread(void *thread);
void cleave_java_serve(void *thread);

/* A second activation of one thread would share its Java stack pointers with the first. */
static _Thread_local bool has_line;

static void take_line(void) {
  if (has_line)
    cleave_enclave_stop(CLEAVE_BROKEN_PROTOCOL);
  has_line = true;
  cleave_enclave_pin(true);
}

/* An empty piece tells the host that nothing follows. */
static void end_line(void) {
  cleave_enclave_send_piece("", 0);
  cleave_enclave_pin(false);
  has_line = false;
}

/* Java gets three quarters of the heap. Its live objects get three quarters of that, since the
 * collector copies the young ones. The rest is for direct buffers, mapped files and the store. */
static int start_java(void **isolate, void **thread) {
  size_t reserved = cleave_enclave_heap_size() / 4 * 3 & -(1 << 20);
  size_t constants = (size_t)(cleave_java_constants_end - cleave_java_constants);
  if (reserved < constants + LEAST_JAVA_HEAP) {
    cleave_java_explain("its heap is too small for Java; raise `heap` in cleave.toml");
    abort();
  }
  size_t live = (reserved - constants) / 4 * 3;
  char most[32], first[32], young[32], direct[64];
  snprintf(most, sizeof most, "-Xmx%zu", live);
  /* Pages are committed only as they are used, and a heap that must grow collects far more. */
  snprintf(first, sizeof first, "-Xms%zu", live);
  snprintf(young, sizeof young, "-Xmn%zu", live / 4);
  snprintf(direct, sizeof direct, "-XX:MaxDirectMemorySize=%zu", reserved / 4);
  char *arguments[] = {"", most, first, young, direct};
  /* An image that has no direct buffers does not know the last. */
  struct isolate_options options = {4, reserved, .count = 5, .arguments = arguments,
                                    .ignores_unknown = true};
  int error = graal_create_isolate(&options, isolate, thread);
  if (error == LACKS_CPU_FEATURES)
    cleave_java_explain("Java needs a processor with AVX2 and AES");
  return error;
}

static void *attach(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *isolate;
  void *thread;
  pthread_mutex_lock(&lock);
  if (isolate ? graal_attach_thread(isolate, &thread) : start_java(&isolate, &thread))
    abort();
  pthread_mutex_unlock(&lock);
  return thread;
}

void cleave_enclave_entry(unsigned entry) {
  if (entry != LINE)
    cleave_enclave_stop(CLEAVE_BROKEN_PROTOCOL);
  take_line();
  void *thread = attach();
  cleave_java_serve(thread);
  graal_detach_thread(thread);
  end_line();
}

/* Whether the enclave has started it. */
static _Thread_local bool is_own;

bool cleave_java_is_own_thread(void) { return is_own; }

struct start {
  void *(*function)(void *);
  void *argument;
};

static void *run_thread(void *given) {
  struct start start = *(struct start *)given;
  free(given);
  is_own = true;
  take_line();
  void *result = start.function(start.argument);
  end_line();
  return result;
}

typeof(pthread_create) __real_pthread_create;

/* Every stack has the size that cleave.toml gives, whatever Java asks for. */
int __wrap_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
  struct start *start = malloc(sizeof *start);
  if (!start)
    return EAGAIN;
  *start = (struct start){function, argument};
  int error = __real_pthread_create(handle, NULL, run_thread, start);
  if (error)
    free(start);
  return error;
}

/* Java asks only about the running thread, to know where its stack overflows. */
int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  size_t size;
  char *stack = cleave_enclave_stack(&size);
  pthread_attr_init(attributes);
  pthread_attr_setguardsize(attributes, 0);
  return pthread_attr_setstack(attributes, stack, size);
}
